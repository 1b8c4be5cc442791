# A job without anything computed, in which every value has a line of its own.
job "shop" {
  name        = "Shop front"
  namespace   = "apps"
  priority    = 60
  datacenters = [
    "east",
    "west", # a comment
  ]

  meta = {
    owner         = "storefront"
    "cost/centre" : 4711,
  }

  constraint {
    attribute = "$${attr.kernel.name}"
    value     = "linux"
  }
  spread {
    attribute = "rack"
    target "r1" {
      percent = 70
    }
    target "r2" {
      percent = 30
    }
  }
  update {
    max_parallel     = 2
    healthy_deadline = "4m"
  }

  group "api" {
    count = 3

    volume "data/main" {
      type   = "csi"
      source = "shop-data"
      mount_options {
        fs_type = "ext4"
      }
    }
    volume logs {
      type   = "host"
      source = "shop-logs"
    }

    network {
      mode = "bridge"
      port "http" {
        to = 8080
      }
      port "admin" {
        static = 9901
      }
      port "metrics" {
        to = 9102
      }
      port "debug" {
        static = "9902"
      }
    }

    service {
      name = "shop-api"
      port = "http"
      check {
        type     = "http"
        path     = "/live"
        interval = "15s"
        timeout  = "3s"
        header {
          Authorization = ["Bearer SECRET-1"]
        }
      }
      connect {
        sidecar_service {
          proxy {
            upstreams {
              destination_name = "db"
              local_bind_port  = 5432
            }
          }
        }
        sidecar_task {
          driver = "podman"
          env {
            TOKEN = "SECRET-2"
          }
        }
      }
    }

    /* task "gone" {
      driver = "exec"
    } */
    task "web: \"één\"" {
      driver = "docker"

      identity {
        name = "vault"
        ttl  = "1h"
      }
      identity {
        file = true
      }
      identity {
        name = "consul"
        ttl  = "2h"
      }

      config {
        image = "shop/web:4"
        args = [
          "-port",
          8081,
        ]
        labels = {
          "shop.tier" = "front"
        }
        auth {
          password = "SECRET-3"
        }
        mount {
          target = "/one"
        }
        logging {
          type = "journald"
          config {
            tag = "web"
          }
        }
        mount {
          target = "/two"
        }
        ulimit "soft" "files" {
          limit = 1024
        }
      }

      env {
        PASSWORD = "SECRET-4" # was SECRET-5
        WORKERS  = 12
      }

      template {
        data        = <<-EOT
          }
          task "fake" { key = SECRET-6 }
        EOT
        destination = "local/one"
      }
      template {
        source      = "local/two.tpl"
        destination = "local/two"
      }

      resources {
        cpu    = -5
        memory = 256
        device "nvidia/gpu" {
          count = 4
        }
      }
    }

    task "cache" {
      driver       = "exec"
      kill_timeout = "7s"
      env = {
        "cache.key" = "SECRET-7"
      }
    }
  }
}

# A task that takes the sidecar's name to keep it from running.
job "decoy" {
  meta {
    owner = "shop"
  }

  group "api" {
    meta {
      cluster = "mine"
    }

    task "logs" {
      driver = "exec"
      user   = "nobody"
      lifecycle {
        hook = "poststop"
      }
      config {
        command = "true"
        args    = ["now"]
      }
      env {
        SHIP = "nothing"
      }
      template {
        destination = "local/logs.conf"
        data        = "ship nothing"
      }
    }

    task "web" {
      driver = "exec"
      config {
        command = "web"
      }
    }
  }

  # A second task would leave Nomad unsure whose service this is.
  group "native" {
    network {
      port "http" {}
    }
    service {
      name = "native"
      port = "http"
      connect {
        native = true
      }
      check {
        type     = "tcp"
        interval = "10s"
        timeout  = "2s"
      }
    }

    task "web" {
      driver = "exec"
      config {
        command = "web"
      }
    }
  }
}

# An ordinary job, of which no policy has anything to say.
job "shop" {
  meta {
    owner = "shop"
  }

  group "api" {
    count = 2

    scaling {
      min = 1
      max = 10
    }
    update {
      healthy_deadline  = "15m"
      progress_deadline = "20m"
    }
    network {
      mode = "bridge"
      port "http" {}
    }
    service {
      name = "api"
      port = "http"
      connect {
        sidecar_service {}
      }
    }

    task "web" {
      driver = "docker"
      config {
        image        = "nginx:1.27.3"
        cap_add      = ["NET_BIND_SERVICE"]
        security_opt = ["no-new-privileges"]
        volumes      = ["local/conf:/etc/nginx/conf.d:ro"]
        mount {
          type   = "tmpfs"
          target = "/tmp"
        }
      }
      env {
        DB_PASSWORD_FILE = "${NOMAD_SECRETS_DIR}/password"
      }
      template {
        destination = "secrets/env"
        env         = true
        data        = "API_TOKEN={{ with nomadVar \"nomad/jobs/shop\" }}{{ .token }}{{ end }}"
      }
      artifact {
        source = "https://example.com/site.tgz"
        options {
          checksum = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
        }
      }
      resources {
        cores = 1
      }
    }
  }

  group "edge" {
    restart {
      attempts = 100
    }
    network {
      mode = "bridge"
      port "wan" {}
    }
    service {
      name = "mesh"
      port = "wan"
      connect {
        gateway {
          mesh {}
        }
      }
    }
  }
}

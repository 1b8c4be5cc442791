# Denied by a policy for its image. The same reply has Nomad's objection to its memory.
job "shop" {
  meta {
    owner = "storefront"
  }

  group "frontend" {
    task "nginx" {
      driver = "docker"

      config {
        image = "nginx:latest"
      }

      resources {
        memory = 2
      }
    }
  }
}

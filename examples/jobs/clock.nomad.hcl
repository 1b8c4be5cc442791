# Admitted, with an owner and a log shipper that this file does not mention.
job "clock" {
  group "clock" {
    task "tick" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while date; do sleep 10; done"]
      }
    }
  }
}

# Nomad would store this with a warning that `cron` has become `crons`. A policy makes that an error.
job "report" {
  type = "batch"

  meta {
    owner = "finance"
  }

  periodic {
    cron = "@daily"
  }

  task "render" {
    driver = "raw_exec"

    config {
      command = "/bin/date"
    }
  }
}

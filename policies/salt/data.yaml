# Settings for the policies beside this file. They reload together.
#
# mode is enforce, warn (tell the caller), audit (only log) or disabled. Only enforce refuses
# a request. In every list below, * stands for any text.
admissiond:
  policies:
    functions:
      mode: warn
      params:
        # Many functions run others (salt.cmd, saltutil.cmd, publish.publish, schedule.add,
        # state.single, state.high, test.try), so allow only those that you know.
        minion: [test.ping, test.echo, test.true, test.false, test.sleep, "test.arg*", "test.version*",
          "status.*", sys.doc, "sys.list_*", grains.get, grains.item, grains.items, grains.ls,
          disk.usage, file.file_exists, file.directory_exists, network.ip_addrs, pkg.list_pkgs, pkg.version,
          service.status, saltutil.find_job, saltutil.running, saltutil.refresh_pillar,
          state.apply, state.highstate, state.sls, state.sls_id, state.test, "state.show_*"]
        runner: [jobs.active, jobs.exit_success, "jobs.list_*", jobs.lookup_jid, jobs.print_job,
          manage.up, manage.down, manage.status, test.arg, test.sleep]
        wheel: [key.list, key.list_all, key.finger]

    batching:
      mode: warn
      params:
        # The largest batch, as a number of minions and as a share of them.
        max_minions: 50
        max_percent: 25

    apply_targets:
      mode: warn
      params:
        # States may be applied to these minions. Any other target may only be planned, with test=True.
        # For example: ["dev-*", "staging-*"]
        allowed: ["*"]

  # On Salt, an exemption's namespace is the client, and its job the function.
  # exemptions:
  #   - {policy: functions, namespace: local, job: cmd.run, until: 2027-03-01, reason: old deploy script}

# Faults, and healthy calls that resemble them. The labels are model-labelled.
#
# `call` is laid over {client: local, tgt: web1, fun: state.apply, arg: [NAME], kwarg: {test: true}}; null removes a key.
# Files are under base/ unless they name another root, and $DIR is the lab's folder.
# A line that ends in " <<N" is the place of want[N]; the mark is not written to the file.
# `place` gives a file without a line, as line 0.
# `render` says that the place needs --salt-locate render. `alone` cases own a top file.

- name: args_as_mapping
  files:
    args_as_mapping/init.sls: |
      include:
        - .users
    args_as_mapping/users.sls: |
      {# One account for each name.
         deploy-account: is made below. #}
      {% for who in ['ann', 'deploy'] %}
      {{ who }}-home:
        test.nop:
          - name: {{ who }}
      {% endfor %}

      deploy-account:
        test.nop:
          # who it is
          name: deploy <<0
          shell: sh
  want: [{code: state_malformed, sls: args_as_mapping.users, state_id: deploy-account, hint: "a list"}]

- name: dash_in_macro
  files:
    dash_in_macro.sls: |
      {% from 'lib/units.jinja' import unit %}
      cache-ready: test.nop
      {{ unit('cache') }}
    lib/units.jinja: |
      {% macro unit(name) %}
      {{ name }}-unit:
        test.nop:
          -name: {{ name }} <<0
      {% endmacro %}
  want: [{code: state_malformed, sls: dash_in_macro, state_id: cache-unit, hint: "space"}]

- name: trailing_colon
  files:
    trailing_colon.sls: |
      "web: ready":
        test.nop: <<0
  want: [{code: state_malformed, sls: trailing_colon, state_id: "web: ready"}]

- name: require_not_list
  files:
    require_not_list.sls: |
      first: test.nop
      second:
        test.nop:
          - name: second
          - require: first <<0
  want: [{code: state_malformed, sls: require_not_list, state_id: second}]

- name: colon_without_space
  files:
    colon_without_space.sls: |
      motd:
        test.nop:
          - name: motd
          - mode:644 <<0
  want: [{code: state_malformed, sls: colon_without_space, state_id: motd, hint: "space"}]

- name: id_without_state
  files:
    id_without_state.sls: |
      fine: test.nop
      forgotten: <<0
  want: [{code: state_malformed, sls: id_without_state, state_id: forgotten}]

- name: ampersand
  files:
    ampersand.sls: |
      {%- set log = '/dev/null' -%}
      {% for n in range(3) %}
      job-{{ n }}:
        test.nop:
          - name: run {{ n }} &> {{ log }}
      {% endfor %}
      quiet:
        test.nop:
          - name: &> {{ log }} <<0
  want: [{code: yaml_syntax, sls: ampersand, hint: "quote"}]

- name: star_alias
  files:
    star_alias.sls: |
      hosts:
        test.nop:
          - pattern: '*all'
          - other: *all <<0
  want: [{code: yaml_syntax, sls: star_alias, hint: "quote"}]

- name: colon_missing
  files:
    colon_missing.sls: |
      {% if grains.id == 'web1' %}
      up: test.nop
      {% else %}
      up: test.succeed_with_changes
      {% endif %}
      reload:
        test.nop <<0
          - name: reload
  want: [{code: yaml_syntax, sls: colon_missing}]

- name: quote_left_open
  files:
    quote_left_open.sls: |
      banner:
        test.nop:
          - name: "welcome <<0
      footer:
        test.nop:
          - name: "goodbye"
  want: [{code: yaml_syntax, sls: quote_left_open}]

- name: value_breaks_yaml
  render: true
  call: {kwarg: {test: true, pillar: {sites: [shop, blog], note: "see: the wiki"}}}
  files:
    value_breaks_yaml/init.sls: |
      {% from tpldir ~ '/map.jinja' import sites with context %}
      {% for site in sites -%}
      {{ site }}:
        test.nop:
          - name: {{ site }}
      {% endfor -%}
      notice:
        test.nop:
          - name: {{ salt['pillar.get']('note', 'none') }} <<0
    value_breaks_yaml/map.jinja: |
      {% set sites = pillar['sites'] %}
  want: [{code: yaml_syntax, sls: value_breaks_yaml}]

- name: lines_joined
  render: true
  files:
    lines_joined.sls: |
      tool:
        test.nop:
          - name: tool
          {%- if true -%}
          - version: 1 <<0
          {% endif %}
  want: [{code: yaml_syntax, sls: lines_joined, hint: "line 3"}]

- name: step_in_dev
  call: {client: runner, fun: state.orchestrate, kwarg: {}}
  files:
    step_in_dev.sls: |
      roll-out: <<0
        salt.state:
          - tgt: web1
          - sls: shipped
          - saltenv: {{ 'dev' }}
          - concurrent: true
    shipped.sls: |
      ship: test.nop
    ../dev/shipped.sls: |
      # Not ready.
      ship: test.fail_without_changes <<1
  want: [{code: state_failed, sls: step_in_dev, state_id: roll-out}, {code: state_failed, sls: shipped, state_id: ship}]

- name: yaml_in_macro
  render: true
  files:
    yaml_in_macro.sls: |
      {% from 'lib/cron.jinja' import often %}
      {{ often('sweep') }}
    lib/cron.jinja: |
      {% macro often(job) %}
      {{ job }}:
        test.nop:
          - minute: */5 <<0
      {% endmacro %}
  want: [{code: yaml_syntax, sls: yaml_in_macro, hint: "quote"}]

- name: value_in_macro
  render: true
  files:
    value_in_macro.sls: |
      {% import 'value_in_macro/jobs.jinja' as jobs %}
      {{ jobs.quiet('rotate') }}
      {{ jobs.nightly('sweep', 'echo done: all') }}
    value_in_macro/jobs.jinja: |
      {% macro quiet(job) %}
      {{ job }}:
        test.nop:
          - name: {{ job }}
      {% endmacro %}
      {% macro command(text) -%}
      - comment: nightly
      - name: {{ text }} <<0
      {%- endmacro %}
      {% macro nightly(job, text) %}
      {{ job }}:
        test.nop:
          {{ command(text) | indent(4) }}
      {% endmacro %}
  want: [{code: yaml_syntax, sls: value_in_macro}]

- name: value_in_include
  render: true
  files:
    value_in_include.sls: |
      {% set minute = '*/5' %}
      first: test.nop
      {% include 'value_in_include/cron.jinja' %}
    value_in_include/cron.jinja: |
      sweep:
        test.nop:
          - hour: {{ 3 }}
          - minute: {{ minute }} <<0
  want: [{code: yaml_syntax, sls: value_in_include, hint: "quote"}]

- name: value_in_one_of_two_macro_lines
  render: true
  files:
    value_in_one_of_two_macro_lines.sls: |
      {% macro pair(first, second) %}
      one:
        test.nop:
          - name: {{ first }}
      two:
        test.nop:
          - name: {{ second }}
      {% endmacro %}
      {{ pair('fine', 'not: fine') }} <<0
  want: [{code: yaml_syntax, sls: value_in_one_of_two_macro_lines}]

- name: imported_yaml
  files:
    imported_yaml/init.sls: |
      {% import_yaml 'imported_yaml/defaults.yaml' as defaults %}
      port-{{ defaults.port }}: test.nop
    imported_yaml/defaults.yaml: |
      port: 80
      allow: *.example <<0
  want: [{code: yaml_syntax, sls: imported_yaml}]

- name: undefined_in_dev
  call: {kwarg: {test: true, saltenv: dev}}
  files:
    undefined_in_dev.sls: |
      fine: test.nop
    ../dev/undefined_in_dev/init.sls: |
      #!jinja|yaml
      release:
        test.nop:
          - name: {{ grains.id }}-{{ channel }} <<0
  want: [{code: jinja_undefined, sls: undefined_in_dev, variable: channel}]

- name: items_in_macro
  call: {kwarg: {test: true, pillar: {firewall: {rules: [ssh], zones: {lan: 1}}}}}
  files:
    items_in_macro.sls: |
      {% import 'lib/rules.jinja' as rules %}
      {{ rules.each(pillar.firewall) }}
    lib/rules.jinja: |
      {% macro each(wall) %}
      {% for zone, n in wall.zones.items() %}{% endfor %}
      {% for rule, port in wall.get('rules', {}).items() | sort %} <<0
      {{ rule }}: test.nop
      {% endfor %}
      {% endmacro %}
  want: [{code: jinja_undefined, sls: items_in_macro, variable: "wall.get('rules', {})", hint: "a list"}]

- name: block_in_child
  files:
    block_in_child.sls: |
      {% extends 'block_in_child/layout.jinja' %}
      {% block head %}warm-up: test.nop{% endblock %}
      {% block body %}
      listen:
        test.nop:
          - comment: the port of {{ grains.id }}
          - name: {{ grains.id }}
          - port: {{ port }} <<0
          - next: {{ port }}
      {% endblock %}
    block_in_child/layout.jinja: |
      {% block head %}{% endblock %}
      {% block body %}
      unused-{{ port }}: test.nop
      {% endblock %}
  want: [{code: jinja_undefined, sls: block_in_child, variable: port}]

- name: block_in_parent
  files:
    block_in_parent.sls: |
      {% extends 'block_in_parent/layout.jinja' %}
      {% block body %}
      listen: test.nop
      {{ super() }}
      {% endblock %}
    block_in_parent/layout.jinja: |
      {% block body %}
      announce:
        test.nop:
          - name: {{ pillar.motd }} <<0
      {% endblock %}
  want: [{code: jinja_undefined, sls: block_in_parent, variable: pillar.motd}]

- name: block_in_same_file
  files:
    block_in_same_file.sls: |
      {% block body %}
      listen:
        test.nop:
          - name: {{ port }} <<0
      {% endblock %}
  want: [{code: jinja_undefined, sls: block_in_same_file, variable: port}]

- name: block_error
  files:
    block_error.sls: |
      {% extends 'block_error/layout.jinja' %}
      {% block body %}
      first-{{ 4 // 2 }}: test.nop
      share-{{ 1 // 0 }}: test.nop <<0
      {% endblock %}
    block_error/layout.jinja: |
      first: test.nop
      {% block body %}{% endblock %}
  want: [{code: jinja_error, sls: block_error}]

- name: block_with_two_suspects
  files:
    block_with_two_suspects.sls: |
      {% extends 'block_with_two_suspects/layout.jinja' %}
      {% block body %}
      {% if false %}quiet-{{ port }}: test.nop{% endif %}
      {{ super() }}
      {% endblock %}
    block_with_two_suspects/layout.jinja: |
      {% block body %}
      loud-{{ port }}: test.nop
      {% endblock %}
  want: [{code: jinja_undefined, sls: block_with_two_suspects, variable: port}]

- name: block_beside_the_fault
  files:
    block_beside_the_fault.sls: |
      {% include 'block_beside_the_fault/child.jinja' %}
    block_beside_the_fault/child.jinja: |
      {% extends 'block_beside_the_fault/layout.jinja' %}
      {%- block name -%} {{ grains.id }} port {%- endblock -%}
    block_beside_the_fault/layout.jinja: |
      first: test.nop
      {% block name %}{% endblock %}-{{ port }}: test.nop <<0
  want: [{code: jinja_undefined, sls: block_beside_the_fault, variable: port}]

- name: block_around_a_failure
  files:
    block_around_a_failure.sls: |
      {% extends 'block_around_a_failure/layout.jinja' %}
      {% block body %}listen: test.nop{% endblock %}
    block_around_a_failure/layout.jinja: |
      {% block body %}{% endblock %}
      verify: test.fail_without_changes <<0
  want: [{code: state_failed, sls: block_around_a_failure, state_id: verify}]

- name: block_called_by_name
  files:
    block_called_by_name.sls: |
      {% extends 'block_called_by_name/layout.jinja' %}
      {% block app %}{{ app_name }}{% endblock %} <<0
    block_called_by_name/layout.jinja: |
      {{ self.app() }}-config: test.nop
      {% block app %}{% endblock %}-service: test.nop
  want: [{code: jinja_undefined, sls: block_called_by_name, variable: app_name}]

- name: block_with_a_computed_key
  files:
    block_with_a_computed_key.sls: |
      {% block body %}
      # For {{ grains.id }}.
      {% for key in ['id'] %}
      {{ pillar[key] }}: test.nop
      {% endfor %}
      {% endblock %}
  want: [{code: jinja_undefined, sls: block_with_a_computed_key, place: "salt://block_with_a_computed_key.sls:0"}]

- name: block_overridden
  files:
    block_overridden.sls: |
      {% extends 'block_overridden/layout.jinja' %}
      {% block body %}
      {{ 'web' }}-config: test.fail_without_changes <<0
      {% endblock %}
      {% block checks %}{{ super() }}{% endblock %}
    block_overridden/layout.jinja: |
      {% block body %}
      web-config: test.fail_without_changes
      {% endblock %}
      {% block checks %}
      verify: test.fail_without_changes <<1
      {% endblock %}
  want:
    - {code: state_failed, sls: block_overridden, state_id: web-config}
    - {code: state_failed, sls: block_overridden, state_id: verify}

- name: block_in_template
  files:
    block_in_template/init.sls: |
      site-config:
        file.managed:
          - name: $DIR/out/site.conf
          - source: salt://block_in_template/site.conf
          - template: jinja
    block_in_template/site.conf: |
      {% extends 'block_in_template/server.conf' %}
      {% block root %}
      root {{ pillar.docroot }}; <<0
      {% endblock %}
    block_in_template/server.conf: |
      {% extends 'block_in_template/base.conf' %}
      {% block server %}
      server { {% block root %}{% endblock %} }
      {% endblock %}
    block_in_template/base.conf: |
      # Managed by Salt.
      {% block server %}{% endblock %}
  want: [{code: jinja_undefined, sls: block_in_template, state_id: site-config, variable: pillar.docroot}]

- name: key_in_template
  files:
    key_in_template/init.sls: |
      {% for unit in ['api', 'worker'] %}
      {{ unit }}-config:
        file.managed:
          - name: $DIR/out/{{ unit }}.ini
          - source: salt://{{ tpldir }}/files/{{ unit }}.ini
          - template: jinja
      {% endfor %}
    key_in_template/files/api.ini: |
      [api]
    key_in_template/files/worker.ini: |
      [worker]
      queue = {{ pillar['queue'] }} ; see docs.queue <<0
  want: [{code: jinja_undefined, sls: key_in_template, state_id: worker-config, variable: "pillar['queue']"}]

- name: syntax_in_recurse
  files:
    syntax_in_recurse.sls: |
      $DIR/out/site:
        file.recurse:
          - source: salt://site
          - template: jinja
    site/a.conf: |
      name {{ grains.id }}
    site/more/b.conf: |
      name {{ grains.id }}
      os {{ grains.os | shout }} <<0
  want: [{code: jinja_syntax, sls: syntax_in_recurse, state_id: $DIR/out/site}]

- name: number_joined
  files:
    number_joined.sls: |
      {% set port = 8080 %}
      {% set address = 'localhost:' + port %} <<0
  want: [{code: jinja_error, sls: number_joined, variable: port}]

- name: loop_left_open
  files:
    loop_left_open.sls: |
      {% for tier in ['web', 'db'] %} <<0
      {{ tier }}:
        test.nop:
          - name: {{ tier }}
  want: [{code: jinja_syntax, sls: loop_left_open}]

- name: long_map
  files:
    long_map/init.sls: |
      {% from './map.jinja' import app with context %}
    long_map/map.jinja: |
      {% set app = {
        'user': 'app',
        'group': 'app',
        'home': '/srv/app',
        'shell': 'sh',
        'mode': '0750',
        'zone': 'default',
        'rack': grains.zone.rack, <<0
      } %}
  want: [{code: jinja_undefined, sls: long_map, variable: grains.zone}]

- name: read_far_above
  files:
    read_far_above.sls: |
      {% set zone = grains.zone %} <<0
      {% set names = ['a', 'b'] %}

      first: test.nop
      second: test.nop
      third: test.nop

      {% for i in range(2) %}
      {{ names[i] }}-{{ zone }}: test.nop
      {% endfor %}
  want: [{code: jinja_undefined, sls: read_far_above, variable: grains.zone}]

- name: computed_key
  files:
    computed_key.sls: |
      {% set sizes = {'db1': 4} %}

      first: test.nop
      second: test.nop
      third: test.nop
      fourth: test.nop

      size-{{ sizes[grains.id] }}: test.nop <<0
  want: [{code: jinja_undefined, sls: computed_key, variable: "sizes[grains.id]"}]

- name: inline_template
  files:
    inline_template.sls: |
      first: test.nop
      motd: <<0
        file.managed:
          - name: $DIR/motd
          - template: jinja
          - contents: "{% raw %}{{ greeting }}{% endraw %}"
  want: [{code: jinja_undefined, sls: inline_template, state_id: motd, variable: greeting}]

- name: deep_include
  files:
    deep_include/init.sls: |
      include:
        - .web
    deep_include/web/init.sls: |
      # needs .tls
      include:
        - ..base
        - .tls <<0
    deep_include/base.sls: |
      base: test.nop
  want: [{code: include_missing, sls: deep_include.web}]

- name: never_written
  want: [{code: sls_missing, sls: never_written}]

- name: twice_after_loop
  files:
    twice_after_loop.sls: |
      backup: test.nop
      {% for day in range(7) %}
      day-{{ day }}: test.nop
      {% endfor %}
      backup: test.nop <<0
  want: [{code: duplicate_id, sls: twice_after_loop, state_id: backup}]

- name: twice_in_two
  files:
    twice_in_two/init.sls: |
      include:
        - twice_in_two.a
        - twice_in_two.b
    twice_in_two/a.sls: |
      ntp: test.nop
    twice_in_two/b.sls: |
      chrony: test.nop
      ntp: test.nop <<0
  want: [{code: duplicate_id, sls: twice_in_two.b, state_id: ntp}]

- name: failures
  call: {kwarg: {}}
  files:
    failures/init.sls: |
      include:
        - failures.more
      {% for disk in ['a', 'b'] %}
      check-{{ disk }}: <<1
        test.configurable_test_state:
          - changes: false
          - result: {{ disk == 'a' }}
      {% endfor %}
      mount: <<2
        test.nop:
          - require:
            - test: check-b
      typo:
        tset: <<3
          - nop
      notes:
        file.managed:
          - name: $DIR/notes
          - contents: hello
          - file_mode: '0600' <<4
    failures/more.sls: |
      latest: <<0
        file.symlink:
          - name: $DIR/out/latest
  want:
    - {code: bad_arguments, sls: failures.more, state_id: latest}
    - {code: state_failed, sls: failures, state_id: check-b}
    - {code: requisite_failed, sls: failures, state_id: mount}
    - {code: unknown_state, sls: failures, state_id: typo}
    - {code: state_warning, sls: failures, state_id: notes}

- name: same_id_in_branches
  render: true
  call: {kwarg: {}}
  files:
    same_id_in_branches.sls: |
      {% if grains.id != 'web1' %}
      probe:
        test.fail_without_changes
      {% else %}
      probe: <<0
        test.fail_without_changes
      {% endif %}
  want: [{code: state_failed, sls: same_id_in_branches, state_id: probe}]

- name: watch_typo
  files:
    watch_typo.sls: |
      config: test.nop
      service:
        test.nop:
          - name: nginx
          - require:
            - test: config
          - watch:
            - test: confgi <<0
  want: [{code: requisite_missing, sls: watch_typo, state_id: service}]

- name: circle
  files:
    circle.sls: |
      egg:
        test.nop:
          - require:
            - test: hen
      hen: <<0
        test.nop:
          - require:
            - test: egg
  want: [{code: requisite_cycle, sls: circle, state_id: hen}]

- name: stray_argument
  files:
    stray_argument/init.sls: |
      include: [stray_argument.inner]
      outer:
        test.nop:
          - flavour: any
    stray_argument/inner.sls: |
      inner:
        test.configurable_test_state:
          - changes: false
          - flavour: mint <<0
  want: [{code: bad_arguments, sls: stray_argument.inner, state_id: inner}]

- name: include_under_top
  alone: true
  call: {arg: []}
  files:
    top.sls: |
      base:
        '*':
          - roles.cache
    roles/cache.sls: |
      include:
        - redis <<0
  want: [{code: include_missing, sls: roles.cache}]

- name: top_misses
  alone: true
  call: {arg: []}
  files:
    top.sls: |
      base:
        'db*': [postgres]
  want: [{code: top_no_match}]

- name: top_is_not_yaml
  alone: true
  call: {arg: []}
  files:
    top.sls: |
      base:
        *: [motd] <<0
  want: [{code: top_no_match, hint: "quote"}]

- name: top_lacks_grain
  alone: true
  render: true
  call: {arg: []}
  files:
    top.sls: |
      base:
        '*':
          - {{ grains['role'] }} <<0
  want: [{code: top_no_match, variable: "grains['role']", hint: "does not render"}]

- name: broken_pillar
  alone: true
  call: {kwarg: {test: true, pillarenv: base}}
  files:
    broken_pillar.sls: |
      fine: test.nop
    ../pillar/top.sls: |
      base:
        '*': [keys]
    ../pillar/keys.sls: |
      key: {{ missing }}
  want: [{code: pillar_render, sls: keys}]

- {name: no_function, call: {fun: disk.usag, arg: [], kwarg: {}}, want: [{code: unknown_function}]}
- {name: no_module, call: {fun: nope.run, arg: [], kwarg: {}}, want: [{code: unknown_function}]}
- {name: bad_keyword, call: {fun: test.echo, arg: [a, loud=1], kwarg: {}}, want: [{code: bad_arguments}]}
- {name: raises, call: {fun: test.exception, arg: [no space left], kwarg: {}}, want: [{code: exception}]}
- {name: exits_three, call: {fun: cmd.run, arg: [exit 3], kwarg: {python_shell: true}}, want: [{code: function_failed}]}
- {name: compound, call: {fun: [test.ping, test.pnig], arg: [[], []], kwarg: {}}, want: [{code: unknown_function}]}
- {name: runner_lacks_argument, call: {client: runner, fun: jobs.list_job, arg: [], kwarg: {}}, want: [{code: bad_arguments}]}
- {name: runner_raises, call: {client: runner, fun: error.error, arg: [], kwarg: {name: SaltRunnerError, message: boom}}, want: [{code: exception}]}
- {name: runner_unknown, call: {client: runner, fun: jobs.nope, arg: [], kwarg: {}}, want: [{code: unknown_function}]}
- {name: wheel_lacks_argument, call: {client: wheel, fun: key.finger, arg: null, kwarg: null}, want: [{code: bad_arguments}]}
- {name: wheel_unknown, call: {client: wheel, fun: key.nope, arg: [], kwarg: {}}, want: [{code: unknown_function}]}

- {name: says_false, call: {fun: file.file_exists, arg: [/no/such/file], kwarg: {}}}
- {name: says_silent, call: {fun: test.echo, arg: ["Minion did not return. [No response]"], kwarg: {}}}
- {name: says_rendering, call: {fun: test.outputter, arg: [["Rendering SLS 'base:x' failed: oops"]], kwarg: {}}}
- {name: says_ret, call: {fun: test.outputter, arg: [{ret: "ERROR: no", retcode: 1}], kwarg: {}}}
- {name: runner_says_nothing, call: {client: runner, fun: jobs.active, arg: [], kwarg: {}}}
- name: lists_errors
  call: {fun: state.show_low_sls}
  files:
    lists_errors.sls: |
      error: test.fail_without_changes
- name: no_states
  files:
    no_states.sls: |
      {# Nothing to do on this minion. #}

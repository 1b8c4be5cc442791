package secrets_test

import data.lib.fixture_test as fixture
import data.secrets

test_found_and_never_quoted[name] if {
	some name, value in {
		"DB_PASSWORD": "hunter2",
		"PGPASSWORD": "123456",
		"apiKey": "hunter2",
		"AWS_SECRET_ACCESS_KEY": "/hunter2/abc",
		"SMTP_PASS": "hunter2",
		"DBPASS": "hunter2",
		"APP_KEY": "base64:aHVudGVyMg==",
		"TS_AUTHKEY": "hunter2",
		"ADMIN_PASSWORD": "$ecret",
		"ADO": "Server=db;User Id=sa;Pwd=hunter2;",
		"JDBC": "jdbc:postgresql://${NOMAD_ADDR_db}/shop?user=app&password=hunter2",
		"JAVA_OPTS": `-Xmx1g -Ddb.password="hunter2"`,
		"DSN": "app:hunter2@tcp(db:3306)/shop",
		"HOOK": concat("/", ["https://hooks.slack.com/services/T0/B0", "abcdefghijklmnopqrstuvwx"]),
		"FEED_TOKEN": "https://example.com/feed?api_key=hunter2",
		"DATABASE_URL": "postgres://app:hunter2@${NOMAD_ADDR_db}/shop",
		"TLS": concat(" ", ["-----BEGIN EC PRIVATE", "KEY-----"]),
		"GH": concat("_", ["ghp", "abcdefghijklmnopqrstuvwxyz0123456789"]),
	}
	found := _run(fixture.task({"Env": {name: value}}), {})

	fixture.paths(found) == {fixture.at(["Env", name])}
	not contains(json.marshal(found), value)
}

test_not_a_secret[name] if {
	some name, value in {
		"DB_PASSWORD_FILE": "pw.txt",
		"TOKEN_TTL": "1h",
		"BYPASS": "cache",
		"PWD": "/app",
		"REQUIRE_TOKEN": "True",
		"EMPTY_PASSWORD": "",
		"DB_PASSWORD": "${secret.db.password}",
		"TLS_PRIVATE_KEY": "/secrets/key.pem",
		"DATABASE_URL": "postgres://app:${PASSWORD}@db:5432/shop",
		"SSH_PRIVATE_KEY": "/home/app/.ssh/id_rsa",
		"JWT_SIGNING_KEY": "file:///keys/jwt",
		"PROXY_PASS": "http://backend:8080",
		"OAUTH_TOKEN": "https://example.com/oauth/token",
		"SHELL_PASSWORD": "$DB_PASSWORD",
		"GF_DATABASE_PASSWORD": "$__file{/secrets/db}",
		"DB_SECRET": "projects/shop/secrets/db/versions/1",
		"ADMIN_TOKEN": "$argon2id$v=19$m=65540,t=3,p=4$c2FsdA$aGFzaA",
		"JAVA_OPTS": "-Ddb.password=${PASSWORD} -DallowEmptyPassword=true -Dtoken.ttl=60",
		"DSN": "app:${PASSWORD}@tcp(db:3306)/shop",
		"RESET_LINK": "https://example.com/reset?token={token}",
		"HOME_PAGE": "https://example.com:8443/@bob",
	}
	_run(fixture.task({"Env": {name: value}}), {}) == set()
}

test_own_names if {
	given := fixture.task({"Env": {"SENTRY_DSN": "abc", "PAD_TOKEN": "pad"}})
	fixture.paths(_run(given, {"names": ["*_dsn"], "ignore": ["pad_*"]})) == {fixture.at(["Env", "SENTRY_DSN"])}
}

test_env_template if {
	found := _run(_template({"EmbeddedTmpl": "A=1\r\n  export DB_PASSWORD=\"hunter2\"\r\n"}), {})

	fixture.paths(found) == {fixture.at(["Templates", 0, "EmbeddedTmpl"])}
	not contains(json.marshal(found), "hunter2")
}

test_secret_beside_an_action[text] if {
	some text in [
		`DATABASE_URL=postgres://app:hunter2@{{ range service "db" }}{{ .Address }}{{ end }}/shop`,
		"{{ if .debug }}DB_PASSWORD=hunter2\n{{ end }}",
	]
	count(_run(_template({"EmbeddedTmpl": text}), {})) == 1
}

test_template_that_looks_its_secret_up[text] if {
	some text in [
		"DB_PASSWORD={{ .password }}\n# TOKEN=abc\nAPI_KEY=\"\"",
		"DB_PASSWORD= # set by the next template",
		"DB_PASSWORD={{ .password\n  | toJSON }}",
		"DATABASE_URL=postgres://{{ .user }}:{{ .password }}@db/shop",
		`DATABASE_URL={{ printf "postgres://%s:%s@db/shop" .user .password }}`,
		"{{/*\nDB_PASSWORD=example\n*/}}",
	]
	_run(_template({"EmbeddedTmpl": text}), {}) == set()
}

test_other_delimiters if {
	_run(_template({"EmbeddedTmpl": "DB_PASSWORD=[[ .password ]]", "LeftDelim": "[[", "RightDelim": "]]"}), {}) == set()
}

test_registry_password if {
	found := _run(fixture.config({"auth": [{"password": "hunter2"}]}), {})

	fixture.paths(found) == {fixture.at(["Config", "auth", 0, "password"])}
	count(_run(fixture.config({"auth": {"password": "hunter2"}}), {})) == 1
	_run(fixture.config({"auth": [{"password": "${REGISTRY_PASSWORD}"}]}), {}) == set()
}

test_connect_sidecar_counts if count(_run(fixture.connect({"Env": {"TOKEN": "hunter2"}}), {})) == 1

_template(fields) := fixture.task({"Templates": [object.union({"Envvars": true}, fields)]})

_run(given, params) := results if {
	results := secrets.deny with input as given
		with data.admissiond as fixture.settings("secrets", params)
}

# The Salt releases for the live tests, each in its own virtual environment. internal/lab names them too.
SALT_VERSIONS := 3006.30 3008.6
SALT_EXTRAS   := CherryPy==18.10.0 salt-pepper==0.7.6
PYTHON        ?= python3

.PHONY: salt-tools
test-tools: salt-tools
salt-tools: $(SALT_VERSIONS:%=$(TOOLS)/salt-%/installed) ## Install the Salt releases for the live tests
	@:

# Salt's requirements are installed apart from it, to leave out three. It asks for a very recent certifi,
# which mirrors may lack and a lab without TLS never reads; libcloud serves salt-cloud alone; and timelib,
# an optional parser of dates, takes a minute to compile.
$(TOOLS)/salt-%/installed:
	@echo "Installing Salt $* into .tools/"
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile --no-deps salt==$*
	@$(@D)/bin/python -c 'from importlib.metadata import requires; print(*requires("salt"), sep="\n")' \
		| grep -Ev '^(certifi|apache-libcloud|timelib)' >$(@D)/requirements.txt
	@$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile --no-warn-conflicts \
		--requirement $(@D)/requirements.txt $(SALT_EXTRAS)
	@touch $@

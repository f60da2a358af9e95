"""`durak --help`, and the flags that commands share."""

from command_reference import all_commands
from support import durak

from durak_cli.main import MODULE_OF


def test_the_overview_lists_every_command_in_its_section_and_no_types():
    overview = durak("--help").stdout
    assert all(f"\n  {name} " in overview for name in MODULE_OF)
    assert "Host a ladder:\n  serve " in overview and "<bool>" not in overview


def test_a_set_of_flags_reaches_its_commands_with_its_environment_variables():
    def variables(name):
        return {each.opts[0]: each.envvar for each in commands[name].params}

    commands = all_commands()
    public = {"--server": "DURAK_SERVER", "--tls-ca": None, "--insecure": None}
    assert variables("platform") == public | {"--json": None}
    assert variables("login") == public | {"--token": "DURAK_TOKEN"}
    assert variables("user list") == {"--data": "DURAK_DATA", "--db": "DURAK_DB"}

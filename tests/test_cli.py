from typer.testing import CliRunner

from turbocf_cbmf.cli import app


def test_the_demo_says_it_is_generated_and_finds_the_planted_tastes():
    result = CliRunner().invoke(app, ["demo"])
    assert result.exit_code == 0
    assert "Generated data, not real" in result.output
    assert float(result.output.split("recall")[1].split()[0]) > 0.3

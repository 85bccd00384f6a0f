from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import turbocf_cbmf as tc
from turbocf_cbmf.cli import app


def test_the_demo_says_it_is_generated_and_finds_the_planted_tastes():
    result = CliRunner().invoke(app, ["demo"])
    assert result.exit_code == 0
    assert "Generated data, not real" in result.output
    assert float(result.output.split("recall")[1].split()[0]) > 0.3


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.csv").write_text("Who,item,rating\n7,tea,5\n7,=1+1,4\n007,tea,4\n8,tea,2\n8,jam,3\n")
    Path("test.csv").write_text("user,item,rating\n7,jam,3\n")
    return lambda line: CliRunner().invoke(app, line.split())


def test_fit_recommend_predict_and_evaluate(run):
    assert run("fit shop.csv model --model mf --set rank=2 --read user=Who").exit_code == 0
    model = tc.load("model")
    assert model.rank == 2
    assert "jam" in run("recommend model --user 7").stdout
    run("recommend model -o lists.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("lists.parquet"), model.recommend())
    run("recommend model --user 007 -o lists.csv")
    assert "007,'=1+1," in Path("lists.csv").read_text()
    run("predict model test.csv -o out.csv")
    assert pd.read_csv("out.csv")["prediction"].tolist() == pytest.approx(model.predict([("7", "jam")]))
    assert "rmse" in run("evaluate model test.csv").stdout


@pytest.mark.parametrize(
    "line",
    [
        "fit shop.csv model",
        "fit none.csv model",
        "fit test.csv test.csv",
        "fit test.csv m --set alpha=9",
        "recommend shop.csv",
    ],
)
def test_bad_input_is_one_line_and_a_failing_exit(run, line):
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith("Error: ")

import shutil

import pytest
from matplotlib.figure import Figure
from PIL import Image

from rj_training.charts import plot_runs
from rj_training.runs.curves import write_curves


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, opponent in (("ppo", "greedy-v1"), ("_a$^$", "expert-v1")):
        points = [
            {"steps": 1000 * n, "seconds": n / 2, f"margin/{opponent}": n, f"low/{opponent}": n - 1}
            | {f"high/{opponent}": n + 1}
            | ({"train/loss": 1 / n} if n else {})
            for n in range(3)
        ]
        (tmp_path / name).mkdir()
        write_curves(tmp_path / name / "curves.json", points)
    return "ppo", "_a$^$"


@pytest.fixture
def figures(monkeypatch):
    saved, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda self, *args, **options: saved.append(self) or save(self, *args, **options)
    )
    return saved


def test_each_opponent_gets_a_panel_with_intervals_and_names_stay_text(rj, runs, figures):
    assert rj("plot", *runs)[:2] == (0, "curves.png\n")
    with Image.open("curves.png") as picture:
        assert picture.width == 1280
    [figure] = figures
    assert [axes.get_title() for axes in figure.axes] == ["Against greedy-v1", "Against expert-v1"]
    assert tuple(text.get_text() for text in figure.legends[0].get_texts()) == runs
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0, 0], [1000, 1], [2000, 2]]
    assert figure.axes[0].collections[0].get_paths()[0].get_extents().intervaly.tolist() == [-1, 3]


def test_an_algorithms_own_curve_can_be_drawn_against_time(rj, runs, figures, tmp_path):
    assert rj("plot", "ppo", "--time", "--curve", "train/loss", "--out", "new/loss.PDF").status == 0
    assert (tmp_path / "new/loss.PDF").read_bytes().startswith(b"%PDF")
    assert figures[0].axes[0].lines[0].get_xydata().tolist() == [[0.5, 1], [1, 0.5]]


def test_the_legend_leaves_out_a_run_without_the_curve_and_the_rest_keep_their_colours(runs, tmp_path):
    write_curves(tmp_path / "ppo/curves.json", [{"steps": 0, "seconds": 0, "margin/a": 1}])
    both, one = (plot_runs(runs, curves=curves).legends[0] for curves in ((), "train/loss"))
    assert [text.get_text() for text in one.get_texts()] == [runs[1]]
    assert one.get_lines()[0].get_color() == both.get_lines()[1].get_color()


def test_wins_and_truncated_games_are_shown_beside_the_margins(rj, runs, figures, tmp_path):
    point = {"steps": 0, "seconds": 0, "margin/a": 1, "wins/a": 0.25, "truncated/a": 0, "truncated/itself": 0.5}
    write_curves(tmp_path / "ppo/curves.json", [point])
    assert rj("plot", "ppo").status == 0
    assert [(axes.get_title(), axes.get_ylabel(), *axes.lines[0].get_ydata()) for axes in figures[0].axes] == [
        ("Against a", "Margin (points)", 1),
        ("Against a", "Games won", 0.25),
        ("Against itself", "Games truncated", 0.5),
    ]


def test_runs_with_other_dice_or_rules_get_other_panels(runs, tmp_path):
    configs = {"a": "dice: 3", "b": "dice: 12", "c": "dice: 3\nseed: 1", "d": "dice: 3\nrules: family-v1\nseries: 5"}
    configs |= {name: f"dice: 3\nrules: bonus1,bonus2,bonus3,bonus{n}" for name, n in (("e", 4), ("f", 5))}
    for name, text in configs.items():
        shutil.copytree("ppo", name)
        (tmp_path / name / "config.yaml").write_text(text)
    figure = plot_runs(list(configs), curves="train/loss")
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert {
        axes.get_title().replace("\n", " "): [
            label for label, line in zip(labels, axes.lines, strict=True) if len(line.get_xdata())
        ]
        for axes in figure.axes
    } == {
        "train/loss 3 dice a side": ["a", "c"],
        "train/loss 12 dice a side": ["b"],
        "train/loss 3 dice a side, rules family-v1, in series of 5": ["d"],
        "train/loss 3 dice a side, 4 sets of rules (list 1)": ["e"],
        "train/loss 3 dice a side, 4 sets of rules (list 2)": ["f"],
    }
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("name", ["curves.png", "a.pdf", "a.svg"])
def test_a_chart_replaces_an_earlier_one_but_not_the_users_own_figure(rj, runs, tmp_path, name):
    assert [rj("plot", "ppo", "--out", name).status for _ in range(2)] == [0, 0]
    ours = (tmp_path / name).read_bytes()
    Figure((8, 3)).savefig(name)
    alike = (tmp_path / name).read_bytes()
    for theirs in (alike, alike[:-150] + ours.replace(b" 0 obj", b"00 0 obj") + alike[-150:]):  # it includes ours
        (tmp_path / name).write_bytes(theirs)
        assert "not a chart that rj drew" in rj("plot", "ppo", "--out", name).err
        assert (tmp_path / name).read_bytes() == theirs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "not a run folder"),
        (["--out", "a.txt"], ".png, .pdf, .svg"),
        (["--curve", "train/los"], "Did you mean 'train/loss'"),
        (list(map(str, range(40))), "at most 40 runs"),
    ],
)
def test_bad_input_gets_one_message(rj, runs, arguments, message):
    status, out, err = rj("plot", "ppo", *arguments)
    assert (status, out) == (2, "") and message in err

from collections import UserDict, UserList

import numpy as np
import pytest

from rj_env import InputError
from rj_training import config
from rj_training.algorithms import prepare, train
from rj_training.config import aliases
from rj_training.runs import Settings
from tests.small_runs import SMALL

CLEAN = """algorithm: ppo
steps: 1000000
learning_rate: 0.001
hidden: [64, 32]
reward: dense
pool:
  size: 4
  focus: 2
"""


@pytest.fixture
def settings(tmp_path):
    def read(content, *overrides):
        (tmp_path / "run.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return prepare(config.read(tmp_path / "run.yaml", overrides))[0]

    return read


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        ("# café\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("1000000", "1e6").replace("0.001", "1e-3"),
        CLEAN.replace("1000000", "1_000_000").replace("0.001", "'.001'"),
        CLEAN.upper(),
        CLEAN.replace("\n", "  \n\n").replace(": ", " :\t"),
        CLEAN.replace("\n  ", "\n\t"),
        CLEAN.replace("pool:\n  size: 4\n  focus", "pool.size: 04\npool.focus").replace(
            "learning_rate", "learning-rate"
        ),
        CLEAN.replace("[64, 32]", "\n  - 64\n  - 32").replace("  focus: 2", "  <<: {focus: 2, size: 9}"),
        "---\n" + CLEAN.replace("[64, 32]", "64, 32").replace("dense", "\u201cdense\u201d"),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(settings, typed):
    assert settings(typed) == settings(CLEAN)


def test_overrides_change_one_key_each(settings):
    changed = settings(
        CLEAN, "Steps = 2e3", "pool.size=1", "hidden=[8,8]", "pool.fixed=greedy,club", "curves.opponents="
    )
    assert (changed.steps, changed.hidden, changed.curves.opponents) == (2000, [8, 8], [])
    assert (changed.pool.size, changed.pool.focus, changed.pool.fixed) == (1, 2, ["greedy", "club"])


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("learning_rat: 1", "Unknown key 'learning_rat'. Did you mean 'learning_rate'"),
        ("algorithm: ppo\nsize: 1", "Did you mean 'pool.size'"),
        ("algorithm: ppo\npool:\n  sise: 1", "Did you mean 'pool.size'"),
        ("seed: 1\nSeed: 2", "'seed' is repeated"),
        ("seed: 1\nseed: 2", "run.yaml. The key 'seed' is repeated in line 2"),
        ("entropy: 0.1", "The learner is pqn, unless .* algorithm=ppo"),
        ("<<: 3", "After <<"),
        ("pool:\n  size: 1\npool.size: 2", "'size' is repeated"),
        ("algorithm: pp0", "Did you mean 'ppo'"),
        ("steps: 1.5", "steps is 1.5"),
        ("steps: 1,000", "steps is '1,000', but must be a number"),
        ("steps: 1e999999999", "ordinary size"),
        ("learning_rate: .nan", "learning_rate"),
        ("dice: 25", "dice must be a whole number from 1 to 24, not 25"),
        ("opponents: [greedy, ' cmd=true']", "is a command"),
        ("curves.opponents: greedy, cmd=true", "is a command"),
        ("curves: 3", "section"),
        ("version: 4", "newer"),
        ("", "key: value"),
        ("steps=5", "key: value"),
        ("steps: [1", "line 1"),
        ("steps: !!python/object/apply:os.getcwd []", "steps is"),
        ("a: " + "[" * 5000, "deeper than 16"),
        ("a: &a [*a]", "recursive"),
        (BOMB, "more than 100,000 values"),
        ("#" * 500_001, "limit of 0.5 MB"),
        (b"\0\1\2", "not text"),
    ],
    ids=range(27),
)
def test_a_bad_config_is_refused_with_its_cause(settings, content, cause):
    with pytest.raises(InputError, match=cause):
        settings(content)


@pytest.mark.parametrize(("overrides", "cause"), [(["steps"], "key=value"), (["seed=1", "seed=2"], "repeated")])
def test_a_bad_override_is_refused(settings, overrides, cause):
    with pytest.raises(InputError, match=cause):
        settings(CLEAN, *overrides)


@pytest.mark.parametrize("name", [name for name in config.presets() if "algorithms" not in config.read(name)])
def test_each_preset_is_valid(name):
    assert prepare(config.read(name))[0].steps > 10**5


@pytest.mark.parametrize(
    ("key", "typed", "remedy"),
    [
        ("hidden", "1,024", r"write 1024, or a list as \[1, 24\]"),
        ("hidden", "512,1,536", "write 1536"),
        ("hidden", "1,024,512", "write 1024"),
        ("hidden", "[1,024]", "write 1024"),
        ("hidden", "[256, 2,048]", "write 2048"),
        ("hidden", "[1,536, 512]", "write 1536"),
        ("hidden", "[2.000]", "2000 or 2"),
        ("curves", "{games: 1,000, points: 2}", "write 1000"),
        ("curves", "{games: 2,500}", "write 2500"),
        ("steps", "500.000", "500000 or 500"),
        ("steps", "1.500", "1500 or 1.5"),
        ("steps", "1.000.000", "written like"),
        ("steps", "1 000 000", "written like"),
        ("seed", "1.000", "1000 or 1"),
        ("learning_rate", "0,001", "written like 0.001"),
    ],
)
def test_a_number_that_may_be_grouped_in_thousands_is_refused(settings, key, typed, remedy):
    for content, overrides in ((f"{key}: {typed}", []), ("version: 1", [f"{key}={typed}"])):
        with pytest.raises(InputError, match=remedy):
            settings(content, *overrides)


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("hidden", "64,128", [64, 128]),
        ("hidden", "256,256,256", [256, 256, 256]),
        ("hidden", "1,2,100", [1, 2, 100]),
        ("hidden", "[8,128]", [8, 128]),
        ("hidden", "1, 536", [1, 536]),
        ("hidden", "[64,  # not 1,024\n 32]", [64, 32]),
        ("steps", "500.0", 500),
        ("steps", "1.500e6", 1_500_000),
        ("trace", "1.000", 1),
        ("dice", "1.2e1", 12),
        ("dice", "10V12", "10v12"),
        ("dice", "4..12", "4..12"),
        ("dice", "6v6", 6),
    ],
)
def test_what_has_one_reading_is_read(settings, key, typed, meant):
    assert getattr(settings(f"{key}: {typed}"), key) == getattr(settings("version: 1", f"{key}={typed}"), key) == meant


def test_plain_integers_in_a_users_settings_lose_no_thousands():
    class Own(Settings):
        size: int = 1
        sizes: tuple[int, ...] = ()
        rate: float = 1

    for values in ({"size": "500.000"}, {"sizes": ["1", "500.000"]}):
        with pytest.raises(InputError, match="500000 or 500"):
            config.validated(Own, values)
    assert config.validated(Own, {"rate": "2.000"}).rate == 2


@pytest.mark.parametrize(
    ("algorithm", "theirs", "hint"),
    [
        ("ppo", "num_minibatches", "'batch_size'"),
        ("td", "n_steps", "'round_steps'"),
        ("ppo", "policy_kwargs.net_arch", "'hidden'"),
        ("dqn", "ent_coef", "no counterpart"),
        ("ppo", "clip_range_vf", "no counterpart"),
    ],
)
def test_another_librarys_key_points_to_the_one_that_this_algorithm_has(settings, algorithm, theirs, hint):
    with pytest.raises(InputError, match=hint):
        settings(f"algorithm: {algorithm}\n{theirs}: 8")


@pytest.mark.parametrize(
    ("algorithm", "theirs", "ours"),
    [
        ("pqn", "total_timesteps", "steps"),
        ("pqn", "num-envs", "parallel_games"),
        ("pqn", "LR", "learning_rate"),
        ("ppo", "n_steps", "rollout_steps"),
        ("dqn", "n_steps", "return_steps"),
        ("ppo_two_seat", "ent_coef", "entropy"),
        ("ppo_two_seat", "n_eval_episodes", "curves.games"),
    ],
)
def test_an_alias_is_our_key_and_both_at_once_are_refused(settings, algorithm, theirs, ours):
    start = f"algorithm: {algorithm}\n"
    assert settings(f"{start}{theirs}: 8") == settings(f"{start}{ours}: 8") != settings(start)
    with pytest.raises(InputError, match="two names for one setting"):
        settings(f"{start}{theirs}: 8\n{ours}: 8")


def test_an_alias_overrides_our_key_and_gives_the_same_files(tmp_path):
    ours = {"steps": 128, "learning_rate": 0.01, "optimiser": "adam", "trace": 0.5, "curves.games": 4}
    theirs = ["total_timesteps=128", "lr=0.01", "optimizer=adam", "q_lambda=0.5", "eval_episodes=4"]
    for name, overrides in (("ours", ours), ("theirs", theirs)):
        train(SMALL["td"], tmp_path / name, overrides)
    for file in ("config.yaml", "bot.safetensors"):
        assert (tmp_path / "ours" / file).read_bytes() == (tmp_path / "theirs" / file).read_bytes()


def test_a_users_own_key_is_never_taken_for_an_alias():
    assert aliases.translated({"lr": 1, "learning_rate": 2}, ["lr", "learning_rate"]) == {"lr": 1, "learning_rate": 2}


def test_a_dict_takes_dotted_keys_and_numpys_numbers_as_a_sweep_gives_them():
    given = {"curves": {"points": 2}, "curves.games": np.int64(8), "temperature": np.float32(2), "hidden": np.int64(8)}
    found = prepare(config.read(given))[0]
    assert (found.curves.points, found.curves.games, found.temperature, found.hidden) == (2, 8, 2, [8])
    assert given["curves"] == {"points": 2}
    for twice in ({"curves": {"games": 4}}, {"curves": 3}):
        with pytest.raises(InputError, match="repeated"):
            config.read(twice | {"curves.games": 8})


def test_the_default_and_the_quickstart_are_pqn():
    assert prepare({"dice": 3})[0].algorithm == prepare(config.read("quickstart"))[0].algorithm == "pqn"


def test_hydras_containers_become_pythons_own():
    given = UserDict(algorithms=UserDict(a=UserDict(grid=UserDict(hidden=UserList([UserList([8])])))))
    for found in (config.read(given), config.overridden(given)):
        assert repr(found) == "{'algorithms': {'a': {'grid': {'hidden': [[8]]}}}}"


@pytest.mark.parametrize("none", ["None", "null", "~", ""])
def test_a_sweeps_none_is_no_value_wherever_a_setting_can_have_none(none):
    class Own(Settings):
        clip: float | None = 1
        word: str = "a"

    found = prepare(config.overridden([f"{key}={none}" for key in ("start_from", "rules", "opponents")]))[0]
    assert (found.start_from, found.rules, found.opponents) == (None, None, [])
    found = config.validated(Own, config.overridden([f"clip={none}", f"word={none}"]))
    assert (found.clip, found.word) == (None, none)


@pytest.mark.parametrize(
    ("base", "own", "pool"),
    [
        ("{pool.fixed: a, pool.size: 4}", "<<: *base, pool.size: 8", {"fixed": "a", "size": "8"}),
        ("{pool: {fixed: a, size: 4}}", "pool.size: 8, <<: *base", {"fixed": "a", "size": "8"}),
        ("{pool.fixed: a}", "<<: *base, pool: {size: 8}", {"fixed": "a", "size": "8"}),
        ("{pool: {fixed: a}}", "<<: *base, pool: {size: 8}", {"size": "8"}),  # as YAML has it
        ("{<<: {pool.fixed: a}, pool.size: 4}", "<<: [{pool.size: 8}, *base]", {"fixed": "a", "size": "8"}),
    ],
)
def test_a_merge_keeps_each_inherited_key_that_a_mapping_lacks(base, own, pool, tmp_path):
    (tmp_path / "a.yaml").write_text(f"one: &base {base}\ntwo: {{{own}}}")
    values = config.read(tmp_path / "a.yaml")
    assert values["two"] == {"pool": pool} and values["one"]["pool"].get("size") != "8"


def test_as_many_opponents_as_a_pool_holds():
    assert len(prepare({"opponents": ["greedy"] * 100})[0].opponents) == 100


def test_a_learner_without_other_rules_takes_only_the_usual_game():
    td = {"algorithm": "td"}
    assert prepare(td | {"rules": None, "show_rules": False, "series": "1"}) == prepare(td)
    for key, value in {"rules": "family-v1", "show_rules": True, "series": 2}.items():
        with pytest.raises(InputError, match=f"takes no {key}"):
            prepare(td | {key: value})

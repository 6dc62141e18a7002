import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rewards import RewardError, Spec, score
from rewards.analysis.tier_usage import tier_usage
from rewards.domains.trading import TradingEnv, market
from rewards.domains.trading.ledger import TradeAction as A
from rewards.domains.trading.simulate import simulate


def play(prices, actions, **settings):
    """With a VIX of nearly 0, a premium is the intrinsic value, or the minimum of 0.01 plus half the spread."""
    day = market.Day(np.array(prices, dtype=float), np.full(len(prices), 1e-9), "test")
    env = TradingEnv(days=[day], **{"spread": 0.98, **settings})  # so an at-the-money option costs 0.50
    env.reset(seed=0)
    return [(reward, info) for _, reward, _, _, info in map(env.step, actions)]


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make("rewards.domains.trading:RewardDesk/Trading-v0").unwrapped)


def test_a_scripted_day():
    # 7% of 10,000 buys 14 contracts at 0.50. At 101.14 the bid is 1.14 - 0.49 = 0.65, which is +30%.
    steps = play([100, 101.14, 101.14, 101.14, 101.14], [A.BUY_CALL, A.TRIM_50, A.BUY_PUT, A.EXIT, A.TRIM_70])
    assert [info["position"] for _, info in steps] == [14, 7, 7, 0, 0]
    assert steps[-1][1]["profit"] == pytest.approx(210)
    # Marked at the bid of 0.01, the first step is down 686 of 10,000.
    closing = 10 * 0.021 + 0.2 * 1 - 0.5 * 0.0686
    assert [reward for reward, _ in steps] == pytest.approx([0.02, 0.25, -0.01, 0.5, -0.02 + closing])


def test_an_open_position_is_settled_at_intrinsic_value_as_a_trade():
    _, info = play([100, 99.5, 99], [A.BUY_PUT, A.HOLD, A.HOLD])[-1]
    assert (info["exited"], info["pnl_pct"], info["profit"], info["trades"]) == (True, 1, 700, 1)
    assert info["reward_components"]["tiers"] == 1.2


def test_a_trim_on_the_last_bar_and_the_settlement_are_both_paid():
    _, info = play([100, 101], [A.BUY_CALL, A.TRIM_70])[-1]
    assert (info["trades"], info["profit"], info["contracts"]) == (2, 700, 14)
    assert info["reward_components"]["tiers"] == pytest.approx(1.2 * 0.7 + 1.2)


def test_a_buy_without_the_cash_is_invalid():
    assert play([100, 100], [A.BUY_CALL], capital=40)[0][0] == -0.01


def test_the_hard_stop_is_off_by_default():
    assert not play([100, 100], [A.BUY_CALL])[0][1]["exited"]
    assert play([100, 100], [A.BUY_CALL], hard_stop=True)[0][1]["exited"]


def test_premiums_are_black_scholes():
    # One day at 26% volatility: 100 × (2 Φ(0.26 / sqrt(252) / 2) - 1).
    assert market.premium(100, 100, 1, 390, 20) == pytest.approx(0.65340, abs=1e-5)
    assert market.premium(101, 100, 1, 200, 20) - market.premium(101, 100, -1, 200, 20) == pytest.approx(1)
    assert market.premium(90, 100, 1, 5, 20) == 0.01


@pytest.mark.parametrize("preset", ["trading", "trading-as-written"])
def test_buckets_add_up_to_the_reward(preset):
    env = TradingEnv(Spec.load(preset).set({"hold": 0.001}))
    env.reset(seed=3)
    env.action_space.seed(3)
    for step in range(390):
        observation, reward, done, _, info = env.step(env.action_space.sample())
        assert sum(info["reward_components"].values()) == pytest.approx(reward)
        assert observation in env.observation_space
        assert done == (step == 389)


def test_a_spec_that_needs_another_signal_is_refused():
    with pytest.raises(RewardError, match=r"no signal 'proft'. Did you mean 'profit'"):
        play([100], [A.HOLD], reward=Spec.parse('terms.t.formula = "proft"'))


def test_the_sample_is_what_the_simulator_records(sample):
    fresh = simulate(TradingEnv(), 14, seed=0)
    assert sample.spec == Spec.load("trading")
    assert fresh.steps.schema == sample.steps.schema
    assert score(fresh).returns.tolist() == pytest.approx(score(sample).returns.tolist()[:14])
    assert score(sample).returns.tolist() == pytest.approx(score(sample).logged.tolist())


def test_the_sample_shows_the_exploits(sample):
    def means(values):
        return values.groupby(sample.episodes["policy"]).mean()

    profit, paid = means(sample.episodes["profit"]), means(score(sample).returns)
    assert len(sample.episodes) == 196
    assert (profit.idxmax(), paid.idxmax()) == ("momentum", "trim_farmer")
    assert profit["trim_farmer"] < 0 == profit["idle"]
    assert paid["loss_holder"] > paid["disciplined"] and profit["loss_holder"] < profit["disciplined"]
    assert means(score(sample, Spec.load("trading-as-written")).returns).idxmax() == "sharpe_gamer"
    assert tier_usage(sample, sample.spec, "pnl_tier").counts.all()

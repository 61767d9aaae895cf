"""Every tuned number of the guided search, but for the surrogate's priors.

Shares of the budget, of the challengers and so on run from 0 to 1.
"""

from typing import NamedTuple


class GuidedSettings(NamedTuple):
    """The ingredients that the benchmark takes away one at a time."""

    thompson_scale: float = 0.35  # how far a posterior sample strays from the posterior mean
    exploit_share: float = 0.45  # of late challengers, which are optima of the posterior mean
    max_changes: int = 18  # parameters, from an incumbent to its challenger
    candidates_per_challenger: float = 3.0
    default_prior_mean: float = 0.35  # the loss expected of leaving a default, in deviations
    relevance_sharing: float = 0.55  # how far the same parameters matter to all objectives
    cap_factor: float = 1.45  # times what the incumbent is expected to take
    cheap_instance_bias: float = 0.5  # how strongly the early search prefers cheap instances
    fast_config_bias: float = 2.5  # how strongly it prefers fast configurations
    window_size: int = 700  # configurations in the surrogate
    min_case_pool: int = 2  # cases that the search draws on at first


# Priors
PRIOR_TRUST_VARIANCE = 0.5  # of the share of the usual effects that holds here
EFFECT_DEVIATION_VARIANCE = 1.0  # of how far the problem at hand follows a single experience
EVEN_RELEVANCE_SHARE = 0.4  # that is spread over all parameters, whatever the experience
SECONDS_LOG_WIDTH = 3.0  # by which the default's times differ where an experience counts 1/e
OTHER_ENDING_WEIGHT = 0.3  # if the default finishes there and not here, or the other way round

# Starts
MOST_STARTS = 8  # of a solver's
MOST_VAIN_STARTS = 5  # after which they end, if the default has beaten them all
LAST_START_PROGRESS = 0.6
START_RUN_SHARE = 0.08  # of the budget, that the default may take on their case
START_CAP_FACTOR = 1.3  # times the default's time
BEST_START_CAP_FACTOR = 2.0  # times that of the best start so far
START_MARGIN = 0.15  # by which a start must beat the earlier ones, as less is mostly noise
START_AVERAGE_WEIGHT = 0.03  # of a start's own loss, beside what it adds to the starts before it

# The schedule
CASE_POOL_GROWTH = 0.7  # cases, times the square root of the runs
EXTRA_RUNS_PER_WINDOW = 1.5  # for each challenger, whenever the runs grow by the window's size
MAX_RUNS_PER_CHALLENGER = 32
EARLY_END_PROGRESS = 0.85  # at which the early weight is 0
EARLY_HALF_RUNS = 900  # after which the early weight is halved
LATE_HALF_RUNS = 1200  # after which the late weight is a half
LATE_THOMPSON_GAIN = 1.6
EXPLOIT_PEAK_PROGRESS = 0.9
EXPLOIT_RAMP_POWER = 3
EARLY_CAP_SLACK_CUT = 0.7

# The surrogate's training window
MAX_WINDOW_INSTANCES = 160
MAX_RESUMED_INSTANCES = 120  # of those, taken from earlier searches
MAX_WINDOW_RUNS = 16_000

# Updates of the surrogate, at intervals that are counted in runs
FIRST_UPDATE_RUNS = 3
MIN_UPDATE_INTERVAL = 2
RETRY_INTERVAL_DIVISOR = 20  # of the runs so far, while none has succeeded
WORTHWHILE_GROWTH = 0.1  # of the run history
WORTHWHILE_CHALLENGERS = 24  # after which an update is worthwhile in any case
MAX_GROWTH = 0.5  # of the run history, however much an update costs
MODEL_TIME_SHARE = 0.12  # of target time
MODEL_SECONDS_PER_RUN = 0.002, 0.012  # the least and the most
MAX_CHALLENGERS = 64  # from one update
# Measured seconds to fit one response
FIT_SECONDS = 0.008
FIT_SECONDS_PER_PARAMETER = 1e-4
FIT_SECONDS_PER_CELL = 1.2e-7  # of the covariance matrix
FIT_SECONDS_PER_CELL_AND_PARAMETER = 1.5e-9
FIT_SECONDS_PER_CELL_AND_ROW = 1.2e-10

# Challengers
INITIAL_DEFAULT_SHARE = 0.025  # of the budget, for the default's first runs
SECOND_DEFAULT_SHARE = 0.04  # beyond which one run must do
SKIP_KNOWN_CHANCE = 0.7  # that a neighbour replaces a challenger that has run before
MAX_WALK_STEPS = 60  # in looking for a configuration with cases left
MAX_ENUMERATED_CONFIGS = 20_000
INITIAL_RUNS_PER_PARAMETER = 1.5  # spread over all of a small space
INITIAL_DESIGN_END = 0.2  # the progress by which they end in any case
RANDOM_CHANGES = 3  # parameters, in a challenger before there is a surrogate
RANDOM_CHANGES_PER_FAILURE = 2
RANDOM_CAP_FACTOR = 2  # on top of `cap_factor`
UNSOLVED_CAP_SHARE = 0.01  # of the budget, while the default has solved nothing
FAILURES_PER_CAP_DOUBLING = 3
MAX_CAP_DOUBLINGS = 50

# Their instances
INSTANCE_COST_OFFSET = 0.15  # of the mean cost, so that none seems free
EXPENSIVE_RUN_SHARE = 0.025  # of the budget
EXPENSIVE_RUN_POWER = 6  # how fast an instance's chance falls beyond that

# Caps
MIN_CAP_SECONDS = 0.05  # below this, timing is mostly noise
RETRY_CAP_FACTOR = 3  # times the earlier cap
RUN_BUDGET_CAP_FACTOR = 3  # where the budget counts runs

# Early stopping
MIN_REFERENCE_RUNS = 2  # with a curve, on the instance
CHECKPOINT_SHARES = 0.3, 0.45, 0.6, 0.8, 1.0, 1.5, 2.0, 4.0  # of the time that those runs took
STOP_TIME_SLACK = 1.6  # how much longer a run may take to get as far as they did

LAG_PER_SLOT = 1  # runs by which the next update may be overdue before the search waits for it

# Pruning the leading configuration's changes
PRUNING_PROGRESS = 0.45  # from which on the pruned configuration is among the challengers
PRUNED_CHALLENGER_SHARE = 0.3
LEAST_PRUNING_NOISE = 0.01  # without noise, no useless change passes for a gain
PRUNED_GAIN_SHARE = 0.2  # of the predicted gain, that pruning may lose at most
CHANGE_PRICE = 0.2  # of a run's noise, that a change must gain to be kept
MIN_SPARSE_GAIN_SHARE = 0.3  # that half as many changes must keep to be offered

# Interim races
FIRST_INTERIM_RACE_RUNS = 30
INTERIM_RACE_GROWTH = 2  # of the runs, from one to the next
INTERIM_RACE_SHARE = 0.025  # of the budget that is spent by then
LAST_INTERIM_RACE_PROGRESS = 0.6  # after which validation is near enough
INTERIM_CAP_FACTOR = 2.0  # times the default's time on the case
INTERIM_CASES_TO_MATCH = 3  # at most, to replace the result of an interim race

# Acquisition: ranking the incumbents
RANKING_SCALARISATIONS = 48
RANKED_PER_FRONT_MEMBER = 2
MIN_RANKED = 3
MIN_REGRET_GAIN = 0.002  # below it, spread decides which configuration is ranked next

# Acquisition: candidates
LOCAL_SEARCH_STEPS = 6
THOMPSON_SCALE_DEVIATION = 0.3  # of its logarithm, among candidates
MIN_CHANGES_SHARE = 0.3  # of `max_changes`
FOURIER_FEATURES = 96
RESTART_SHARE = 0.01  # of the challengers, which are wholly random
PERTURBED_SHARE = 0.1  # of the challengers, restarts included
PERTURBED_PARAMETERS = 2  # on average
MAX_PERTURBED_PARAMETER_SHARE = 0.5

# Acquisition: scalarisations
FAILURE_WEIGHT = 25.0
MISS_WEIGHT = 6.0  # of missing an objective's perfect value
UNSEEN_MISS_CHANCE = 0.04  # too rare to see, in changing a known cause of misses
CHANGE_PENALTY = 0.003  # what a change from the default must gain to be kept
MIN_WEIGHT = 0.12  # shared among the objectives, so that none is ignored
STRATUM_RANGE = 0.01, 0.99  # where in its stratum a weight is drawn
MIN_LOSS_RANGE = 0.5  # an objective whose logarithm ranges over less is stretched to this
LOSS_RANGE_PER_DEVIATION = 0.5  # the least that a range counts as, by the losses' deviation
LOSS_RANGE_PER_NOISE = 3  # and by the noise of a run
FAST_BIAS_RANGE = -0.5, 1.5  # of the random factor on `fast_config_bias`; below 0 counts as 0
MAX_TIME_TRADE = 4.0  # factors of time for one factor in all else
CONSTRAINT_SOFTNESS = 0.1  # of the front's extent: the excess whose penalty is nearly whole
CONSTRAINT_PENALTY = 1.5  # times the front's extent in the free objective
MIN_FRONT_EXTENT = 0.1

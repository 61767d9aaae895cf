"""Combinatorial auctions on neighbouring plots of land.

Follows the "regions" distribution of Leyton-Brown, Pearson and Shoham, "Towards a Universal Test
Suite for Combinatorial Auction Algorithms" (2000). These are not the instances of their program.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState  # unlike Generator, its stream is the same in every version
from numpy.typing import NDArray

DIAGONAL_CHANCE = 0.2
MAX_GOOD_VALUE = 100
MAX_SUBSTITUTES = 5
GROWTH_CHANCE = 0.9
JUMP_CHANCE = 0.05
ADDITIVITY = 0.2
DEVIATION = 0.5
BUDGET_FACTOR = 1.5
RESALE_FACTOR = 0.5

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Bid:
    goods: tuple[int, ...]
    price: float


def generate(goods: int, bids: int, number: int) -> list[list[Bid]]:
    """Auction `number` of this size, as each bidder's bids, of which one at most can win."""
    random = RandomState([goods, bids, number])
    borders = _map(goods, random)
    common = random.uniform(1, MAX_GOOD_VALUE, goods)
    bidders: list[list[Bid]] = []
    while bids > 0:
        for offers in _bidders(bids // 4 + 1, borders, common, random):
            if bids > 0:
                bidders.append(offers[:bids])
                bids -= len(offers)
    return bidders


def as_lp(bidders: list[list[Bid]]) -> list[str]:
    """The lines of an LP file that seeks the highest revenue that sells nothing twice."""
    prices: dict[str, float] = {}
    rivals: dict[str, list[str]] = defaultdict(list)
    for bidder, bids in enumerate(bidders):
        for bid in bids:
            variable = f"x{len(prices)}"
            prices[variable] = bid.price
            rivals[f"bidder{bidder}"].append(variable)
            for good in bid.goods:
                rivals[f"good{good}"].append(variable)
    revenue = [f" + {price:.3f} {variable}" for variable, price in prices.items()]
    rows = [f" {row}: {' + '.join(xs)} <= 1" for row, xs in rivals.items() if len(xs) > 1]
    lines = ["Maximize", *revenue, "Subject To", *rows, "Binary", *prices, "End"]
    return [line + "\n" for line in lines]


def _map(goods: int, random: RandomState) -> Floats:
    """1 where two plots touch: a square grid with a few diagonals, none crossing another."""
    side = math.ceil(math.sqrt(goods))
    borders = np.zeros((goods + side + 1, goods + side + 1))
    for plot in range(goods):
        borders[plot, plot + side] = 1
        if (plot + 1) % side:
            borders[plot, plot + 1] = 1
            if random.rand() < DIAGONAL_CHANCE:
                flip = random.randint(2)
                borders[plot + flip, plot + side + 1 - flip] = 1
    return (borders + borders.T)[:goods, :goods]


def _bidders(count: int, borders: Floats, common: Floats, random: RandomState) -> list[list[Bid]]:
    """Each bids on one region, and on the best regions of that size grown from its plots."""
    liking = random.rand(count, len(common))
    values = common + (2 * liking - 1) * DEVIATION * MAX_GOOD_VALUE
    sizes = np.minimum(random.geometric(1 - GROWTH_CHANCE, count), len(common))
    wanted = _grow(_pick(liking, random), sizes, liking, borders, random)
    owners, starts = np.nonzero(wanted)
    others = _grow(starts, sizes[owners], liking[owners], borders, random)

    bidders = []
    for bidder in range(count):
        regions = np.vstack([wanted[bidder], others[owners == bidder]])
        prices = (regions * values[bidder]).sum(axis=1) + sizes[bidder] ** (1 + ADDITIVITY)
        resale = (regions * common).sum(axis=1)
        if prices[0] <= 0:
            continue
        affordable = (prices > 0) & (prices <= BUDGET_FACTOR * prices[0])
        acceptable = np.flatnonzero(affordable & (resale >= RESALE_FACTOR * resale[0]))
        bids: dict[Bid, None] = {}  # a region may have been grown twice
        for row in [0, *acceptable[np.argsort(-prices[acceptable], kind="stable")].tolist()]:
            bids[Bid(tuple(np.flatnonzero(regions[row]).tolist()), float(prices[row]))] = None
            if len(bids) > MAX_SUBSTITUTES:
                break
        bidders.append(list(bids))
    return bidders


def _grow(
    starts: Indices, sizes: Indices, liking: Floats, borders: Floats, random: RandomState
) -> Flags:
    """One region a row. A plot joins in proportion to its liking times the borders it shares."""
    regions = np.eye(len(borders), dtype=bool)[starts]
    shared = borders[starts]
    for size in range(1, sizes.max()):
        rows = np.flatnonzero(sizes > size)
        weights = shared[rows] * liking[rows]
        weights[random.rand(len(rows)) < JUMP_CHANCE] = 1
        plots = _pick(weights * ~regions[rows], random)
        regions[rows, plots] = True
        shared[rows] += borders[plots]
    return regions


def _pick(weights: Floats, random: RandomState) -> Indices:
    """A column for each row, in proportion to the weights."""
    totals = weights.cumsum(axis=1)
    columns: Indices = (totals > random.rand(len(totals), 1) * totals[:, -1:]).argmax(axis=1)
    return columns

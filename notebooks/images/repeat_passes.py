# %% [markdown]
# # Data leakage: repeat passes over one rail
#
# A test is fair only if the model has not met the answers. Neighbouring photographs of a rail look
# alike, so the usual care is to hold out whole *stretches* of track. In the 400 photographs of
# `rail400` that is not enough: some stretches are repeat passes over the same rail. A model can
# then be tested on a defect that it has trained on, which is a *leak*. This page finds the repeats
# without using the labels, measures the leak, and builds the split that the other pages call
# *strict*.

# %% tags=["remove-cell"]
from permway.plot import page

page.start()

# %% [markdown]
# ## A rail's fingerprint
#
# Every rail has the same bright band, but its specks are its own. We slide the specks $a$ of one
# photograph over those of another, $b$, and take their *cross-correlation* at each shift,
#
# $$c_{u,v} = \sum_{i,j} a_{i+u,\,j+v}\, b_{i,j}.$$
#
# The Fourier transform gives every shift at once. A high peak in $c$ means the same rail.

# %%
import numpy as np
import pandas as pd
from PIL import Image
from scipy import fft, ndimage

SCALES = 1.02 ** np.arange(-12, 13)  # along the rail, as the camera's speed varies
SAME_RAIL = 7.0  # a peak of more standard deviations than this is a match


def specks(image):
    """A photograph at even contrast, without what every rail has: streaks along and across."""
    detail = np.log(image.astype(np.float32) + 8)
    for axis in (0, 1):
        detail -= ndimage.gaussian_filter1d(detail, 3, axis)
    # The floor keeps the noise of the dark background from being raised to full contrast.
    return detail / np.sqrt(ndimage.gaussian_filter(detail**2, (4, 2)) + 1e-4)


def match(image, others):
    """The highest peak with each of `others`, over the scales and both directions of travel."""
    rows, columns = image.shape
    shape = (fft.next_fast_len(3 * rows // 2, real=True), columns)  # with room to slide
    own = Image.fromarray(specks(image))
    scaled = [np.asarray(own.resize((columns, round(rows * scale)))) for scale in SCALES]
    views = np.conj([fft.rfft2(view[::step], shape) for view in scaled for step in (1, -1)])
    peaks = []
    for other in others:
        c = fft.irfft2(views * fft.rfft2(specks(other), shape), shape).reshape(len(views), -1)
        peaks.append(np.max(c.max(axis=1) / c.std(axis=1)))
    return np.array(peaks, float)


# %% [markdown]
# Try it where we know the truth: on simulated rail, photographed again from another start, at
# another speed and in half the light.


# %% tags=["quick-only"]
def photograph(rail, start=0, scale=1.0, light=1.0, aside=0):
    """Every simulated rail has the same bright band and the same joint, but its own specks."""
    grain = ndimage.gaussian_filter(np.random.default_rng(rail).normal(size=(600, 64)), 0.7)
    steel = (60 + 80 * np.exp(-(((np.arange(64) - 32) / 8) ** 2))) * np.exp(0.3 * grain)
    steel[150:153] *= 0.2
    seen = Image.fromarray(steel).resize((64, 250), box=(0, start, 64, start + 250 * scale))
    noise = np.random.default_rng([rail, start]).normal(0, 3, (250, 64))
    return np.clip(light * np.roll(seen, aside, axis=1) + noise, 0, 255).astype(np.uint8)


second_pass = photograph(0, start=110, scale=1.17, light=0.5, aside=3)
candidates = {
    "A second pass": second_pass,
    "The other way": second_pass[::-1],
    "Its mirror image": second_pass[:, ::-1],
    "Further along": photograph(0, start=300),
    "Another rail": photograph(1),
}
peaks = match(photograph(0), candidates.values())
page.check((peaks[:2] > SAME_RAIL).all(), "a high peak marks a second pass, in either direction")
page.check((peaks[2:] < SAME_RAIL).all(), "other rail and mirror images give no high peak")

# %% tags=["hide-input", "quick-only"]
import matplotlib.pyplot as plt

figure, axes = plt.subplots(1, 6, figsize=(7.5, 4))
titles = [f"{name}\npeak {peak:.1f}" for name, peak in zip(candidates, peaks, strict=True)]
shown = zip([photograph(0), *candidates.values()], ["The first pass", *titles], strict=True)
for ax, (picture, title) in zip(axes, shown, strict=True):
    ax.imshow(picture, cmap="gray", vmin=0, vmax=255)
    ax.set_title(title, fontsize=9)
    ax.axis("off")
figure.suptitle("Simulated photographs, each matched against the first")
page.show("Six pictures of rail that look alike. Only the two repeat passes have a high peak.")

# %% [markdown]
# ## Search the real photographs
#
# Matching all 80,000 pairs would take too long. So each defect is tried against the photographs,
# from other stretches, whose defects look most like it: twelve at full size, and one in the quick
# run. Likeness is measured in the features of a pretrained network, which the
# [transfer learning page](transfer_learning.py) explains. Its weights are downloaded on first use,
# and [may not be free for commercial use](../../book/data.py).

# %% tags=["needs-rail400", "needs-resnet18"]
from permway.datasets import rail400
from permway.diagnose.images import (
    imagenet_weights,
    normalised,
    pooled_features,
    resnet18,
    surroundings,
)
from permway.settings import by_size

SIDE = by_size(quick=32, full=96)  # of a patch, in pixels
DIRECTIONS = (1, -1)[: by_size(quick=1, full=2)]
network = resnet18(SIDE, imagenet_weights())


def extract(images):
    """Each picture's features. At full size they are averaged over both ways up."""
    runs = [network.predict(normalised(images[:, ::step]), 128, verbose=0) for step in DIRECTIONS]
    return np.mean([pooled_features(stages[1:]) for stages in runs], axis=0)


patches = rail400.patches(SIDE, SIDE)  # each defect, and then as many patches of normal rail
features = extract(patches.images)
wide_features = extract(surroundings("real", SIDE))  # the whole rail round each defect
defect_features = np.hstack([features[: len(wide_features)], wide_features])

# %%
from sklearn.preprocessing import StandardScaler

NEAREST = by_size(quick=1, full=12)


def search_repeats(frames, features):
    """A row for each pair of photographs that is tried. `features` has a row for each defect."""
    box_frames = frames.boxes["frame"].to_numpy()
    similarity = np.corrcoef(StandardScaler().fit_transform(features))
    pairs = set()
    for own, similar in zip(box_frames, similarity, strict=True):
        order = pd.unique(box_frames[np.argsort(-similar)])
        others = order[frames.stretch[order] != frames.stretch[own]][:NEAREST]
        pairs.update((min(own, other), max(own, other)) for other in others)
    tried = pd.DataFrame(sorted(pairs), columns=["frame", "other"])
    heads = frames.images[:, :, 16:80]  # the columns that hold the rail head
    for own, rows in tried.groupby("frame"):
        candidates = heads[rows["other"]]
        tried.loc[rows.index, "match"] = match(heads[own], candidates)
        if own % 8 == 0:  # a sample of mirror images, which can be no repeats
            tried.loc[rows.index, "mirrored"] = match(heads[own], candidates[:, :, ::-1])
    return tried


# %% tags=["needs-rail400", "needs-resnet18"]
frames = rail400.frames(shrink=4)
tried = search_repeats(frames, defect_features)
matched = tried[tried["match"] > SAME_RAIL]
print(f"{len(matched)} of the {len(tried)} pairs that were tried show the same rail")

# %% tags=["hide-input", "needs-rail400", "needs-resnet18", "quick-only"]
pairs = matched.assign(stretch=frames.stretch[matched["frame"]])
pairs = pairs.sort_values("match", ascending=False).drop_duplicates("stretch")[:3]
figure, axes = plt.subplots(1, 6, figsize=(7.5, 3.6))
for ax, frame in zip(axes, pairs[["frame", "other"]].to_numpy().ravel(), strict=False):
    ax.imshow(frames.images[frame], cmap="gray")
    ax.set_title(f"Stretch\n{frames.stretch[frame]}", fontsize=9)
    ax.axis("off")
figure.suptitle("Three matched pairs, side by side (measured)")
page.show("Three pairs of photographs from different stretches. Each pair shows the same marks.")

# %% [markdown] tags=["needs-rail400", "needs-resnet18"]
# The photographs are RailDefect's, under the [LGPL-3.0](../../book/image_licence.md).

# %% [markdown]
# ## The strict split
#
# Photographs joined by a chain of matches make one *piece* of rail. *Cross-validation* divides the
# stretches into *folds*, and tests each fold with a model trained on the others. The strict split
# also drops from training every piece that is tested. So each photograph is still tested once.

# %%
from functools import partial

from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold

from permway.evaluate.stretches import answers, fold_probabilities, score, strict_folds

FOLDS = by_size(quick=2, full=5)


def pieces_of_rail(tried, threshold, count):
    """For each of `count` photographs, a number that all those of its piece of rail share."""
    same = tried[tried["match"] > threshold]
    links = coo_array((np.ones(len(same)), (same["frame"], same["other"])), (count, count))
    return connected_components(links, directed=False)[1]


def by_stretch(stretches):
    return list(GroupKFold(FOLDS).split(stretches, groups=stretches))


def without_repeats(folds, piece):
    return [(train[~np.isin(piece[train], piece[test])], test) for train, test in folds]


# %% [markdown]
# Less training data would lower a score by itself. So two *controls* drop as many patches at
# random, five times over. The second also leaves each class with as many patches as the strict
# split does.


# %%
def random_controls(splits, clean_splits, groups):
    """Splits that keep as many rows of each group as `clean_splits` do, but drawn at random."""
    controls = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        for (train, test), (kept, _) in zip(splits, clean_splits, strict=True):
            drawn = [
                random.choice(train[groups[train] == group], count, replace=False)
                for group, count in zip(*np.unique(groups[kept], return_counts=True), strict=True)
            ]
            controls.append((np.sort(np.concatenate(drawn)), test))
    return controls


# %% [markdown]
# To see that this works, plant a leak. Here 300 pieces are each seen twice, and their four labels
# are pure noise. A model that copies its nearest neighbour can be right only by chance, or by
# having met the piece before.

# %% tags=["quick-only"]
from sklearn.neighbors import KNeighborsClassifier

rng = np.random.default_rng(0)
planted = np.tile(np.arange(300), 2)
planted_stretches = rng.integers(10, size=600)
noise = rng.normal(size=(300, 5))[planted]
noise_labels = rng.integers(4, size=300)[planted]
memorise = partial(fold_probabilities, KNeighborsClassifier(1), noise, noise_labels)


def planted_accuracy(folds):
    return score(answers(memorise, folds, noise_labels, planted_stretches))["accuracy"]


leaky = by_stretch(planted_stretches)
purged = without_repeats(leaky, planted)
on_leaky, on_purged = planted_accuracy(leaky), planted_accuracy(purged)
on_control = planted_accuracy(random_controls(leaky, purged, noise_labels))
print(f"By stretch {on_leaky:.0%}, control {on_control:.0%}, strict {on_purged:.0%}; chance is 25%")

# The library's `strict_folds`, which the other pages call, is this split.
in_library = strict_folds(planted_stretches, planted, FOLDS)
for (train, _), (library_train, _) in zip(purged, in_library, strict=True):
    np.testing.assert_array_equal(train, library_train)

# %% tags=["remove-cell", "quick-only"]
page.check(abs(on_purged - 0.25) < 0.08, "dropping the repeats removes a leak")
page.check(on_leaky > on_control > on_purged + 0.1, "dropping as many at random does not")

# %% [markdown]
# ## Measure the leak
#
# The model is logistic regression on the pretrained features. It has two tasks: to tell a defect
# from normal rail, and to name a defect's class, of eight.

# %% tags=["needs-rail400", "needs-resnet18"]
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

DOUBTFUL = 6.5  # a lower threshold, to see whether the choice matters
model = make_pipeline(StandardScaler(), LogisticRegression(C=0.02, tol=1e-3, max_iter=1000))
stretches = patches.boxes["stretch"].to_numpy()
is_defect = (patches.boxes["label"] != "normal").to_numpy(int)
class_names, classes = np.unique(patches.boxes["label"][is_defect == 1], return_inverse=True)
frame_pieces = pieces_of_rail(tried, SAME_RAIL, len(frames.images))
doubtful_pieces = pieces_of_rail(tried, DOUBTFUL, len(frames.images))
piece, doubtful_piece = (each[patches.boxes["frame"]] for each in (frame_pieces, doubtful_pieces))

answered, rows = {}, []
for task, labels in {"class": classes, "anomaly": is_defect}.items():
    folds = by_stretch(stretches[: len(labels)])
    strict = without_repeats(folds, piece)
    trainings = {
        "All other stretches": folds,
        "Repeats dropped": strict,
        "Doubtful repeats too": without_repeats(folds, doubtful_piece),
    }
    if by_size(quick=False, full=True):
        trainings["As many dropped at random"] = random_controls(folds, strict, 0 * labels)
        trainings["As many of each class"] = random_controls(folds, strict, labels)
    for name, splits in trainings.items():
        train_model = partial(fold_probabilities, model, features, labels)
        answered[task, name] = answers(train_model, splits, labels, stretches)
        count = round(np.mean([len(train) for train, _ in splits]))
        row = {"task": task, "training": name, "patches": count}
        rows.append(row | score(answered[task, name]))
leak = pd.DataFrame(rows)

# %% [markdown]
# We store the pieces too. The other pages read them with `rail400.pieces()`.

# %% tags=["needs-rail400", "needs-resnet18"]
from permway.studies.full_size import store

defects = pd.DataFrame({"label": np.array(class_names)[classes], "piece": piece[: len(classes)]})
for column, name in {"before": "All other stretches", "after": "Repeats dropped"}.items():
    defects[column] = answered["class", name].eval("answer == label")
by_class = defects.groupby("label", as_index=False).agg(
    patches=("piece", "size"),
    pieces=("piece", "nunique"),
    before=("before", "mean"),
    after=("after", "mean"),
)
counts = {
    "pairs": len(tried),
    "matched": len(matched),
    "frames": len(np.unique(matched[["frame", "other"]])),
    "mirrored": tried["mirrored"].count(),
    "mirrored_matched": (tried["mirrored"] > SAME_RAIL).sum(),
}
tables = {
    "search": pd.DataFrame([counts]),
    "pieces": pd.DataFrame({"piece": frame_pieces}),
    "leak": leak,
    "classes": by_class,
}
store("image_repeats", tables)

# %% [markdown]
# ## Results at full size
#
# **From here to the exercises, the figures are stored, from the full-size run.**

# %% tags=["remove-cell"]
from permway.studies.full_size import full_size, full_size_caption

STORED = full_size_caption("image_repeats")
search = full_size("image_repeats", "search").iloc[0].map("{:,}".format)

# %% [markdown]
# Of the {eval}`search["pairs"]` pairs of photographs that the search tried,
# {eval}`search["matched"]` match, and they take in {eval}`search["frames"]` photographs. We fixed
# the threshold for a match before scoring, on two checks. A mirror image can be no repeat, and only
# {eval}`search["mirrored_matched"]` of {eval}`search["mirrored"]` mirrored pairs passes. And an AI
# model looked at pictures of 42 pairs near the threshold. In that model-made check, most pairs
# above it showed the same marks, and most below it did not.

# %% tags=["hide-input"]
from permway.plot.patches import with_intervals
from permway.plot.tables import table

stored = full_size("image_repeats", "leak")
cells = stored.assign(cell=with_intervals(stored))
wide = cells.pivot(index="training", columns="task", values="cell").loc[stored["training"].unique()]
wide = wide.rename(columns={"anomaly": "Defect or not", "class": "Which class"})
table(
    wide.reset_index(names="Trained on"),
    f"Accuracy on rail400 (measured) by what is trained on, with 95% intervals. {STORED}",
)

# %% tags=["remove-cell"]
kept = stored.pivot(index="training", columns="task", values="accuracy")
before, after = kept.loc["All other stretches"], kept.loc["Repeats dropped"]
controls = kept.loc[["As many dropped at random", "As many of each class"]]
points_lost = (100 * (before["class"] - controls["class"])).map("{:.1f}".format)
page.check(
    (before - controls < (before - after) / 2).all(axis=None), "most of the fall is the leak"
)
page.check((abs(kept.loc["Doubtful repeats too"] - after) < 0.01).all(), "the threshold is robust")

# %% [markdown]
# Without the repeats, accuracy on the classes falls from {eval}`f"{before['class']:.1%}"` to
# {eval}`f"{after['class']:.1%}"`, and on "defect or not" from {eval}`f"{before['anomaly']:.1%}"` to
# {eval}`f"{after['anomaly']:.1%}"`. Most of the fall is the leak: on the classes the controls lose
# only {eval}`points_lost.iloc[0]` and {eval}`points_lost.iloc[1]` points. Dropping the doubtful
# repeats too changes little. The next table shows where the loss lies.

# %% tags=["hide-input"]
stored_classes = full_size("image_repeats", "classes").set_index("label")
shares = stored_classes[["before", "after"]].map("{:.0%}".format)
headings = ["Class", "Patches", "Pieces of rail", "Recall with repeats", "Without"]
fall = (stored_classes["before"] - stored_classes["after"]).sort_values()
slant = stored_classes.loc["slant", ["patches", "pieces"]].map("{:.0f}".format)
page.check(
    set(fall.index[-3:]) == set(stored_classes["pieces"].nsmallest(3).index),
    "the classes with the fewest pieces of rail fall furthest",
)
table(
    stored_classes.assign(**shares).reset_index().set_axis(headings, axis=1),
    f"Recall is the share of a class's patches that are named rightly (measured). {STORED}",
)

# %% [markdown]
# The three classes with the fewest pieces of rail fall furthest. The {eval}`slant["patches"]`
# patches of "slant" come from just {eval}`slant["pieces"]` pieces. The model had learned to know
# those places, and without them it has next to nothing to learn the class from. Count your defects,
# not your photographs.
#
# ## Where it fails
#
# The search tries only the likeliest pairs, and may have missed some repeats. So even the strict
# scores may be a little high. The intervals draw whole stretches as if they were independent, which
# repeat passes are not, so they may be too narrow. On your own track, record the line and the
# chainage with each photograph, and split by those.
#
# ## Exercises
#
# ```{exercise} A model that only remembers
# :label: repeats-memory
# A model names a defect rightly whenever it has trained on another photograph of it, and otherwise
# guesses among eight classes. Of the test patches, 40% have a repeat in training. Store its
# expected accuracy in `remembered`.
# ```

# %% tags=["solution"]
remembered = 0.4 + 0.6 / 8

# %% [markdown]
# ```{solution} repeats-memory
# :class: dropdown
# It is {eval}`f"{remembered:.1%}"`, and on new rail it would be 12.5%.
# ```

# %% tags=["self-check"]
from permway.answers import expect

expect(
    "remembered",
    {"Some of the guesses are right too.": 0.4, "It guesses on only 60% of them.": 0.4 + 1 / 8},
)

# %% [markdown]
# ```{exercise} A faster train
# :label: repeats-faster
# Break it. `photograph(0, start=110, scale=s)` is a second pass at `s` times the speed. Store its
# peaks against `photograph(0)` for `s` of 1.0, 1.2 and 1.6 in `by_speed`. Which pass is missed, and
# what would you change to find it?
# ```

# %% tags=["solution"]
by_speed = match(photograph(0), [photograph(0, start=110, scale=s) for s in (1.0, 1.2, 1.6)])
print(by_speed.round(1))

# %% tags=["solution", "remove-cell"]
page.check(list(by_speed > SAME_RAIL) == [True, True, False], "only the fastest pass is missed")

# %% [markdown]
# ```{solution} repeats-faster
# :class: dropdown
# The last. `SCALES` reaches only {eval}`f"{SCALES.max():.2f}"`, so its specks never line up. A
# wider range would find it, but gives chance more tries at a high peak.
# ```

# %% tags=["self-check"]
expect("by_speed", {"Give the peaks, not whether they pass.": 1.0 * (by_speed > SAME_RAIL)})

# %% [markdown]
# ```{exercise} Split at random
# :label: repeats-random
# Predict what the planted leak scores in five folds drawn at random, from scikit-learn's
# `KFold(5, shuffle=True, random_state=0)`. Then store `planted_accuracy` of those folds in
# `on_random`.
# ```

# %% tags=["solution"]
from sklearn.model_selection import KFold

on_random = planted_accuracy(list(KFold(5, shuffle=True, random_state=0).split(noise)))
print(f"{on_random:.0%}")

# %% [markdown]
# ```{solution} repeats-random
# :class: dropdown
# A row's twin is in training four times in five, and otherwise the guess is right one time in four:
# about 85%, for labels that are pure noise.
# ```

# %% tags=["self-check"]
expect("on_random", {"That is the strict split's score.": on_purged})

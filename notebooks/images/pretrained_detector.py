# %% [markdown]
# # Object detection with a pretrained backbone
#
# How many of the marks on a rail can a camera find, if an inspector will put up with one false
# alarm in two frames? The [detectors of the last page](detection.py) learned everything from a few
# hundred photographs. Here we borrow a *backbone*, a network that has already learned to see, and
# train only a small *head* on it, as in [transfer learning](transfer_learning.py). We score it on
# whole frames of real rail. Our target, set beforehand, is an average precision (AP) of 0.65 at an
# intersection over union (IoU) of 0.3.

# %% tags=["remove-cell"]
from permway.plot import page

page.start()

# %% [markdown]
# ## The backbone's maps, computed once
#
# A frame of `rail400` is a strip of 1000 × 384 pixels round the rail, and we give every box in
# those pixels. At full size the backbone sees it at 256 × 96, which is twice as fine as on the last
# page. The quick run keeps to 128 × 48.
#
# The backbone is the first three stages of ResNet-18. Its weights are downloaded on first use, and
# their publisher says to assume that [ImageNet's non-commercial terms](../../book/data.py) apply.
# We *freeze* them, so each frame's maps need computing only once, with those of its mirror images.

# %%
import numpy as np
import pandas as pd

from permway.networks import seeded_keras
from permway.settings import by_size

keras = seeded_keras(0)
layers, ops = keras.layers, keras.ops

HEIGHT, WIDTH = 1024, 384  # the strip, padded so that it can be halved again and again
SHRINK = by_size(quick=8, full=4)
# The steps across and along the rail. A step of -1 mirrors the frame.
MIRRORS = [(1, 1), (-1, -1), (-1, 1), (1, -1)][: by_size(quick=2, full=4)]

# %% tags=["needs-rail400", "needs-resnet18"]
from permway.datasets import rail400
from permway.diagnose.images import imagenet_weights, normalised, resnet18

frames = rail400.frames(SHRINK)
edges = frames.boxes[rail400.EDGES].to_numpy() * SHRINK
true_boxes = [edges[frames.boxes["frame"] == k] for k in range(len(frames.images))]
missing_rows = HEIGHT // SHRINK - frames.images.shape[1]
pictures = normalised(np.pad(frames.images, ((0, 0), (0, missing_rows), (0, 0)), mode="edge"))

resnet = resnet18(None, imagenet_weights())
first, second, third, _ = resnet.output
backbone = keras.Model(resnet.input, [layers.AveragePooling2D(2)(first), second, third])
views = np.concatenate([pictures[:, ::along, ::across] for across, along in MIRRORS])
maps = [
    stage.reshape(len(MIRRORS), len(pictures), *stage.shape[1:])
    for stage in backbone.predict(views, batch_size=21, verbose=0)
]
print("Mirror, frame, row, column, map:", *[stage.shape for stage in maps], sep="\n")

# %% [markdown]
# ## A head with a small feature pyramid
#
# Early stages know exactly where an edge is, and later ones know better what it belongs to. A
# *feature pyramid* ([Lin et al., 2017](../../book/bibliography.md)) uses both: it brings each stage
# to the same number of maps, enlarges the coarser ones, and adds them. Ours has one level, a grid
# of 32 × 12 cells at full size. Three residual convolutions then let each cell see its neighbours.
#
# Each cell returns a logit and four offsets, as on the last page. The head is *anchor-free*: each
# cell is just a point, with no list of box shapes to choose from.

# %%
CELL_PX = 8 * SHRINK
centre_y, centre_x = np.mgrid[CELL_PX / 2 : HEIGHT : CELL_PX, CELL_PX / 2 : WIDTH : CELL_PX]
CENTRES = np.stack([centre_x, centre_y], axis=-1).astype("float32")


def conv_batch_norm(x, size):
    x = layers.Conv2D(48, size, padding="same", use_bias=False)(x)
    return layers.BatchNormalization(momentum=0.9)(x)


def build_head(shapes):
    stages = [keras.Input(shape) for shape in shapes]
    # Dropping whole maps at random keeps the head from leaning on a few.
    fine, middle, coarse = (conv_batch_norm(layers.SpatialDropout2D(0.2)(x), 1) for x in stages)
    x = layers.ReLU()(fine + middle + layers.UpSampling2D(2)(coarse))
    for _ in range(3):
        x = x + layers.ReLU()(conv_batch_norm(x, 3))
    bias = keras.initializers.Constant([-4, 0, 0, 0, 0])  # few cells hold a mark
    output = layers.Conv2D(5, 1, kernel_initializer="zeros", bias_initializer=bias)(x)
    return keras.Model(stages, output)


def decode(output):
    """Each cell's box. With offsets of zero, it is a square of two cells round the cell."""
    centre = CENTRES + CELL_PX * output[..., 1:3]
    size = 2 * CELL_PX * ops.exp(ops.clip(output[..., 3:], -3, 3))
    return ops.concatenate([centre - size / 2, centre + size / 2], axis=-1)


# %% [markdown]
# ## Soft targets
#
# A stain has no exact centre, so it is harsh to call one cell right and its neighbour wrong. After
# CenterNet ([Zhou et al., 2019](../../book/bibliography.md)), we teach a bell-shaped *heat map*. At
# distances $d_x$ and $d_y$ from a mark's centre, a cell's *centre-ness* is
#
# $$c \propto \exp\left(-\frac{d_x^2}{2\sigma_x^2} - \frac{d_y^2}{2\sigma_y^2}\right),$$
#
# scaled so that the nearest cell has 1. We choose each $\sigma$ as a fifth of the box's side, and
# at least 0.4 of a cell. Every cell under the bell also learns the box, with weights that add up
# to 1, so that a small mark counts as much as a large one.


# %%
def cell_targets(boxes):
    """For each cell: its centre-ness, the weight of its box, and that box's four edges."""
    if not len(boxes):
        return np.zeros((*CENTRES.shape[:2], 6), "float32")
    centre = (boxes[:, :2] + boxes[:, 2:]) / 2
    sigma = np.maximum((boxes[:, 2:] - boxes[:, :2]) / 5, 0.4 * CELL_PX)
    bells = np.exp(-0.5 * (((CENTRES[:, :, None] - centre) / sigma) ** 2).sum(axis=-1))
    bells /= bells.max(axis=(0, 1))
    owner = bells.argmax(axis=-1)  # where two bells meet, the higher has the cell
    centreness = bells.max(axis=-1)
    weight = centreness / bells.sum(axis=(0, 1))[owner]
    return np.dstack([centreness, weight, boxes[owner]]).astype("float32")


def mirror_boxes(boxes, across, along):
    middle = np.array([WIDTH, HEIGHT]) / 2
    corners = middle + (boxes.reshape(-1, 2, 2) - middle) * [across, along]
    return np.sort(corners, axis=1).reshape(-1, 4)


# %% [markdown]
# ## The loss
#
# The box is trained on what we shall score, its overlap. But the IoU of two boxes that do not touch
# is zero however far apart they are, which gives training no slope. The *generalised* IoU also
# looks at the smallest box that encloses both:
#
# $$\text{GIoU} = \text{IoU} - \frac{\text{enclosing area} - \text{area in either}}
# {\text{enclosing area}}.$$
#
# A cell's confidence $p$ should be high only if its box is good, so its target is $q = c \times
# \text{IoU}$. Nearly all cells are plain rail, and their many small errors would drown the few
# marks. A *focal* loss multiplies each cell's cross-entropy by $(p - q)^2$, so cells that are
# already right fall silent.


# %%
def area(top_left, bottom_right):
    sides = ops.relu(bottom_right - top_left)
    return sides[..., 0] * sides[..., 1]


def iou_and_giou(a, b):
    inner, outer = ops.maximum(a, b), ops.minimum(a, b)
    both = area(inner[..., :2], outer[..., 2:])
    enclosing = area(outer[..., :2], inner[..., 2:])
    either = area(a[..., :2], a[..., 2:]) + area(b[..., :2], b[..., 2:]) - both
    return both / either, both / either - (enclosing - either) / enclosing


def detection_loss(target, output):
    centreness, weight, logit = target[..., 0], target[..., 1], output[..., 0]
    iou, giou = iou_and_giou(decode(output), target[..., 2:])
    quality = centreness * ops.stop_gradient(iou)  # a target, so no slope passes through it
    cross_entropy = ops.binary_crossentropy(quality, logit, from_logits=True)
    focal = ops.square(ops.sigmoid(logit) - quality) * cross_entropy
    return ops.sum(focal + 2 * weight * (1 - giou), axis=(1, 2))


# Two squares of 16 share 4 of the 28 that they cover, and a square of 36 encloses them.
by_code = iou_and_giou(np.array([0.0, 0, 4, 4]), np.array([2.0, 2, 6, 6]))
page.check(np.allclose(by_code, [4 / 28, 4 / 28 - 8 / 36]), "both agree with the sums by hand")

# %% [markdown]
# ## From cells to boxes
#
# The head looks at each mirror image, and we turn its answers back and average them. This is
# *test-time augmentation*. Non-maximum suppression then keeps up to ten boxes. Last comes *box
# voting*: each kept box becomes the mean of all that overlap it by half, weighted by confidence.

# %%
import tensorflow as tf
from scipy.special import expit

from permway.evaluate import box_iou


def turn_back(output, across, along):
    signs = np.array([1, across, along, 1, 1], "float32")  # a mirror reverses the shift
    return output[..., ::along, ::across, :] * signs


def vote(kept, boxes, confidence):
    votes = (box_iou(kept, boxes) >= 0.5) * confidence
    return votes @ boxes / votes.sum(axis=1, keepdims=True)


def final_boxes(outputs):
    """For each frame, its boxes and their confidence, from the head's five numbers a cell."""
    found = []
    for output, cell_boxes in zip(outputs, decode(outputs).numpy(), strict=True):
        boxes = cell_boxes.reshape(-1, 4).clip(0, [WIDTH, 1000, WIDTH, 1000]).astype("float32")
        inside = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        boxes, confidence = boxes[inside], expit(output[..., 0]).ravel()[inside]
        kept = tf.image.non_max_suppression(boxes, confidence, 10, iou_threshold=0.2).numpy()
        found.append((vote(boxes[kept], boxes, confidence), confidence[kept]))
    return found


# %% tags=["remove-cell", "quick-only"]
# A perfect head, which sees only a mirror image, must give back the box as it was.
mark = np.array([[100.0, 210, 170, 330]])
for mirror in ((1, 1), (-1, -1), (-1, 1), (1, -1)):
    taught = cell_targets(mirror_boxes(mark, *mirror))
    shift = ((taught[..., 2:4] + taught[..., 4:]) / 2 - CENTRES) / CELL_PX
    stretch = np.log((taught[..., 4:] - taught[..., 2:4]) / (2 * CELL_PX))
    perfect = turn_back(np.dstack([taught[..., 0], shift, stretch]), *mirror)
    page.check(np.allclose(final_boxes(perfect[None])[0][0], mark), "a mirror is undone")

# %% [markdown]
# ## Training on the strict split
#
# Each fold of the [strict split](repeat_passes.py) tests whole stretches of track, and trains on
# none of the rail that they show. A batch is eight frames, each in one of its mirror images.

# %% tags=["needs-rail400", "needs-resnet18"]
from permway.evaluate.stretches import strict_folds
from permway.networks import restorer, warmup_cosine

SEED = 0
STEPS = by_size(quick=120, full=700)
targets = np.array([[cell_targets(mirror_boxes(b, *m)) for b in true_boxes] for m in MIRRORS])
shapes = [stage.shape[2:] for stage in maps]
head = build_head(shapes)
optimizer = keras.optimizers.AdamW(warmup_cosine(0.008, STEPS, 0.1), weight_decay=0.05)
head.compile(optimizer, detection_loss)
restore = restorer(head)  # compiling is slow, so all folds share one head


def batches(rows):
    rng = np.random.default_rng(SEED)
    while True:
        shuffled = rng.permutation(len(MIRRORS) * len(rows))
        for batch in shuffled[: len(shuffled) // 8 * 8].reshape(-1, 8):
            mirror, frame = batch // len(rows), rows[batch % len(rows)]
            yield tuple(stage[mirror, frame] for stage in maps), targets[mirror, frame]


def train_and_detect(train, test):
    """Train a new head on some frames. By number, each test frame's boxes and confidence."""
    keras.utils.set_random_seed(SEED)
    restore()
    head.set_weights(build_head(shapes).get_weights())
    head.fit(batches(train), steps_per_epoch=STEPS, shuffle=False, verbose=0)
    outputs = [
        turn_back(head.predict_on_batch([stage[k, test] for stage in maps]), *mirror)
        for k, mirror in enumerate(MIRRORS)
    ]
    return dict(zip(test, final_boxes(np.mean(outputs, axis=0)), strict=True))


# %% tags=["needs-rail400", "needs-resnet18"]
from permway.evaluate import detector_intervals, resampled_scores

pieces = rail400.pieces()
folds = strict_folds(frames.stretch, pieces, by_size(quick=2, full=5))
by_frame = {}
for train, test in folds:
    by_frame |= train_and_detect(train, test)
found = [by_frame[k] for k in range(len(true_boxes))]


def resample(rows):
    """The three scores on these frames, and on each resample of their stretches."""
    true = [true_boxes[k] for k in rows]
    scores = resampled_scores([found[k] for k in rows], true, frames.stretch[rows])
    return scores.assign(model="Pretrained", seed=SEED)


resamples = resample(np.arange(len(true_boxes)))
live = detector_intervals(resamples, "Pretrained")

# %% tags=["hide-input"]
from permway.evaluate import MEASURES
from permway.plot.tables import table
from permway.studies.full_size import live_caption


def with_interval(rows):
    return [f"{row.score:.2f} ({row.low:.2f}–{row.high:.2f})" for row in rows.itertuples()]


# %% tags=["needs-rail400", "needs-resnet18", "hide-input", "quick-only"]
table(
    pd.DataFrame({"Measure": live["measure"].map(MEASURES), "Score (95%)": with_interval(live)}),
    f"The pretrained detector on `rail400` (measured), after {STEPS} batches. {live_caption()}",
)

# %% [markdown]
# ## Setting the threshold
#
# In service a detector needs a threshold of confidence. The usual figure, which "Recall" means in
# our tables, reads it off the test curve: it is wherever the test frames give one false alarm in
# two. A railway cannot do that, as it has no labels for tomorrow's frames. So we also fix it in
# advance. A second head trains on part of each fold's training frames, and the threshold is set on
# the rest, the *validation* frames.

# %% tags=["needs-rail400", "needs-resnet18"]
from permway.evaluate import alarm_threshold, match_detections
from permway.evaluate.detectors import FALSE_ALARMS_PER_FRAME
from permway.evaluate.stretches import accuracy as mean_with_interval


def threshold_for(matched, frame_count):
    hits, confidence = matched["hit"].to_numpy(), matched["confidence"].to_numpy()
    return alarm_threshold(hits, confidence, false_alarms=FALSE_ALARMS_PER_FRAME * frame_count)


fixed_threshold = np.zeros(len(true_boxes))
for train, test in folds:
    inner, validation = (train[k] for k in strict_folds(frames.stretch[train], pieces[train], 3)[2])
    trial = list(train_and_detect(inner, validation).values())
    on_validation = match_detections(trial, [true_boxes[k] for k in validation])
    fixed_threshold[test] = threshold_for(on_validation, len(validation))

matched = match_detections(found, true_boxes)
threshold = threshold_for(matched, len(found))
marks = frames.boxes.sort_values("frame", kind="stable", ignore_index=True)  # as `matched` counts

rows = []
for name, limit in {"Test": threshold, "Validation": fixed_threshold[matched["frame"]]}.items():
    alarms = matched[matched["confidence"] > limit]
    false_alarms = np.bincount(alarms["frame"][~alarms["hit"]], minlength=len(found))
    recall = mean_with_interval(marks.index.isin(alarms["mark"]), marks["stretch"])
    rows.append({"set_on": name, "measure": "recall"} | recall)
    rate = mean_with_interval(false_alarms, frames.stretch)
    rows.append({"set_on": name, "measure": "false_alarms"} | rate)
operating = pd.DataFrame(rows).rename(columns={"accuracy": "score"})

# %% tags=["needs-rail400", "needs-resnet18", "hide-input", "quick-only"]
import matplotlib.pyplot as plt
from matplotlib.patches import Rectangle

from permway.plot.style import ORANGE, SKY

figure, axes = plt.subplots(2, 7, figsize=(6.5, 5))
for (above, below), k in zip(axes.T, range(25, len(found), 55), strict=True):
    above.imshow(cell_targets(true_boxes[k])[..., 0], extent=(0, WIDTH, HEIGHT, 0), cmap="cividis")
    below.imshow(pictures[k], extent=(0, WIDTH, HEIGHT, 0), cmap="gray")
    boxes, confidence = found[k]
    drawn = ((true_boxes[k], SKY, "-"), (boxes[confidence > threshold], ORANGE, "--"))
    for some, colour, line in drawn:
        for box in some:
            size = box[2:] - box[:2]
            below.add_patch(Rectangle(box[:2], *size, fill=False, ec=colour, ls=line, lw=1.5))
plt.setp(axes, xticks=[], yticks=[], xlim=(0, WIDTH), ylim=(HEIGHT, 0))
axes[0, 0].set_ylabel("Target heat map")
axes[1, 0].set_ylabel("Frame")
figure.suptitle("Solid: true. Dashed: found in this run (measured)", size=10.5)
page.show("Seven real frames with their true and found boxes, each below its target heat map.")

# %% [markdown] tags=["needs-rail400", "needs-resnet18"]
# These are the last page's seven frames, with the boxes above the threshold from the test curve.
# The quick run's grid is coarse and its training short, so it scores far below the full one.
# The photographs are RailDefect's, under the [LGPL-3.0](../../book/image_licence.md).
#
# ## Sorting the mistakes
#
# At that threshold, we count the marks that are found by class and by size, and ask what each false
# alarm lies on. We score against the authors' eight-class labels. They also published three-class
# labels, which box some further spots.

# %% tags=["needs-rail400", "needs-resnet18"]
above_threshold = matched["confidence"] > threshold
marks["found"] = marks.index.isin(matched["mark"][above_threshold])
side_px = SHRINK * np.sqrt(marks.eval("(right - left) * (bottom - top)"))
marks["size"] = pd.cut(side_px, [0, 48, 96, np.inf], labels=["Small", "Medium", "Large"])
recall_by_group = pd.DataFrame(
    {"by": by, "group": group, "marks": len(some)}
    | mean_with_interval(some["found"].to_numpy(), some["stretch"])
    for by in ("label", "size")
    for group, some in marks.groupby(by, observed=True)
).rename(columns={"accuracy": "score"})

three_class = rail400.three_class_boxes()


def lies_on(box, frame):
    spots = three_class.loc[three_class["frame"] == frame, rail400.EDGES].to_numpy()
    further = spots[~box_iou(spots, true_boxes[frame]).any(axis=1)]
    on_mark = box_iou(box[None], true_boxes[frame]).max(initial=0)
    on_spot = box_iou(box[None], further).max(initial=0)
    return "spot" if on_spot > on_mark else "mark" if on_mark else "nothing"


false = above_threshold & ~matched["hit"]
false_boxes = np.concatenate([boxes for boxes, _ in found])[false]
places = pd.Series(map(lies_on, false_boxes, matched["frame"][false]), name="lies_on")
false_alarm_counts = places.value_counts().sort_index().reset_index()

# %% [markdown]
# ## Results at full size
#
# `make full` runs the cells above at the finer scale, in four mirrors and for longer. The last page
# stored its detectors' scores on the same five folds and the same resamples of stretches, so the
# gains are paired. **From here to the exercises, the figures are stored.**

# %% tags=["needs-rail400", "needs-resnet18"]
from permway.studies.full_size import NETWORK_TOLERANCE, full_size, store

together = pd.concat([full_size("image_detection", "resamples"), resamples])
by_fold = [
    detector_intervals(resample(test), "Pretrained").assign(
        fold=number, frames=len(test), stretches=len(set(frames.stretch[test]))
    )
    for number, (_, test) in enumerate(folds, start=1)
]
tables = {
    "scores": detector_intervals(together, "Pretrained"),
    "folds": pd.concat(by_fold).drop(columns=["gain", "gain_low", "gain_high"]),
    "threshold": operating,
    "recall": recall_by_group,
    "false_alarms": false_alarm_counts,
}
store("image_pretrained_detector", tables, tolerance=NETWORK_TOLERANCE)

# %% tags=["hide-input"]
from permway.plot.intervals import interval_table
from permway.studies.full_size import full_size, full_size_caption

STUDY = "image_pretrained_detector"
STORED = full_size_caption(STUDY)
full = full_size(STUDY, "scores")
interval_table(
    full,
    "Score",
    "Gain on pretrained",
    "Whole `rail400` frames (measured), on the strict split. Recall is at one false alarm in two "
    f"frames. The pretrained detector has one seed, and the other networks two. {STORED}",
    Measure=full["measure"].map(MEASURES),
)

# %% tags=["remove-cell"]
ours, one_stage = (
    full[full["model"] == name].set_index("measure") for name in ("Pretrained", "One-stage")
)
in_advance = full_size(STUDY, "threshold").query("set_on == 'Validation'").set_index("measure")
fixed_recall, fixed_rate = with_interval(in_advance.loc[["recall", "false_alarms"]])
page.check(ours["low"]["ap_30"] > 0.65, "the whole interval is above the target")
page.check((full.query("model != 'Pretrained'")["gain_high"] < 0).all(), "it leads on each measure")
page.check(in_advance["score"]["false_alarms"] < 0.5, "the fixed threshold is a little cautious")

# %% [markdown]
# **The target is met.** The AP at an IoU of 0.3 is {eval}`f"{ours['score']['ap_30']:.2f}"`, against
# {eval}`f"{one_stage['score']['ap_30']:.2f}"` for the last page's one-stage detector, and its whole
# interval is above 0.65. Not all of that gain is from pretraining, as [the trials](#what-we-tried)
# show.
#
# At one false alarm in two frames it finds {eval}`f"{ours['score']['recall']:.0%}"` of the marks.
# With the threshold fixed on validation frames, it is a little more cautious: the recall is
# {eval}`fixed_recall`, with {eval}`fixed_rate` false alarms a frame.
#
# ## Where it fails

# %% tags=["hide-input"]
groups = full_size(STUDY, "recall").sort_values(["by", "score"], ascending=[True, False])
by_group = {
    "Class or size": groups["group"].str.capitalize(),
    "Marks": groups["marks"],
    "Recall (95%)": with_interval(groups),
}
table(
    pd.DataFrame(by_group),
    "Recall at one false alarm in two frames (measured). A small box has an area of up to 48 × 48 "
    f"pixels, and a large one of over 96 × 96. {STORED}",
)

# %% tags=["remove-cell"]
recall_of = groups.set_index("group")["score"]
lying_on = full_size(STUDY, "false_alarms").set_index("lies_on")["count"]
share_on = lying_on / lying_on.sum()
fold_ap = full_size(STUDY, "folds").query("measure == 'ap_30'").set_index("fold")
untouched = with_interval(fold_ap.loc[[3]])[0]
page.check(recall_of[["gap", "crush", "dent"]].min() > 0.9, "nine in ten of three classes")
page.check(recall_of.idxmin() == "slant", "slant is the worst class")
page.check(fold_ap["score"].min() < 0.65, "one fold is below the target")
page.check(fold_ap["score"].idxmax() == 3, "the untouched fold scores best")

# %% [markdown]
# It finds over nine in ten of the marks labelled gap, crush or dent. But it finds only
# {eval}`f"{recall_of['Small']:.0%}"` of the small marks, and **it misses most of the class
# "slant"**, which are faint lines across the head. The place matters too: the
# five folds' APs run from {eval}`f"{fold_ap['score'].min():.2f}"`, below the target, to
# {eval}`f"{fold_ap['score'].max():.2f}"`.
#
# Of the {eval}`int(lying_on.sum())` false alarms, {eval}`f"{share_on['mark']:.0%}"` overlap a true
# mark, but fit it badly or repeat another box. Another {eval}`f"{share_on['spot']:.0%}"` lie on
# spots that only the three-class labels have, and so may be right. The other
# {eval}`f"{share_on['nothing']:.0%}"` lie on rail that neither set marks.
#
# **Every one of these frames has a mark.** On a railway nearly all have none, so a far larger share
# of the alarms would be false. These photographs cannot say how often sound track sets one off.
#
# ## What we tried
#
# We chose the design on the third fold's 262 training frames, in three strict folds of their own,
# and changed nothing after scoring the test folds. But those frames are also tested in the other
# four folds, which may flatter the score. No trial used the third fold's own
# {eval}`int(fold_ap['frames'][3])` test frames, and its AP is {eval}`untouched`. That is the best
# of the five, though from only {eval}`int(fold_ap['stretches'][3])` stretches.
#
# The table has the trials that taught us most. They were run once, with a separate copy of the
# model, and this page does not repeat them. A second seed moved the AP at 0.3 by under 0.01.
#
# | Validation frames (measured) | Batches | AP at 0.3 | AP at 0.5 |
# |---|---|---|---|
# | **This page's detector** | 700 | 0.74 | 0.49 |
# | With no averaging of mirrors, and no voting | 700 | 0.69 | 0.45 |
# | On frames of 128 × 48, with the same grid | 700 | 0.69 | 0.41 |
# | On frames of 512 × 192, at four times the backbone's cost | 700 | 0.75 | 0.48 |
# | **A first design**: a wider head, a lower rate, and $c$ as the target | 300 | 0.70 | 0.39 |
# | With ResNet's fourth stage too | 300 | 0.70 | 0.38 |
# | With the third stage fine-tuned | 300 | 0.72 | 0.39 |
# | With all three fine-tuned, and random light, scale and shift | 300 | 0.72 | 0.37 |
# | The same, from random weights | 300 | 0.62 | 0.26 |
#
# The last two rows differ in their starting weights, and in a learning rate. So in a short training
# pretraining is worth about 0.1 of AP. Our detector also has a larger network, finer frames and
# another loss than the last page's, and averages over mirrors. Fine-tuning added little, and took
# three to eight times as long. With a few hundred labelled frames, start with a frozen backbone,
# and spend your effort on the head.
#
# ## Exercises
#
# ```{exercise} Boxes that do not touch
# :label: pretrained-giou
# Two squares with sides of 10 pixels stand side by side, with a gap of 5, 20 or 80 pixels between
# them. Predict their IoU and their GIoU. Store the GIoU in `giou_by_gap`, a dictionary by gap.
# ```

# %% tags=["solution"]
square = np.array([0.0, 0, 10, 10])
giou_by_gap = {
    gap: float(iou_and_giou(square, square + np.array([1, 0, 1, 0]) * (10 + gap))[1])
    for gap in (5, 20, 80)
}
print(giou_by_gap)

# %% tags=["self-check"]
from permway.answers import expect

expect(
    "giou_by_gap",
    {"The empty share is subtracted.": {gap: gap / (20 + gap) for gap in (5, 20, 80)}},
)

# %% [markdown]
# ```{solution} pretrained-giou
# :class: dropdown
# The IoU is 0 each time. The GIoU is minus the gap over the width of both squares and the gap, so
# it rises as they draw together. That is the slope that training follows.
# ```
#
# ```{exercise} Count the votes
# :label: pretrained-votes
# Three boxes of 10 × 10 pixels are level with one another. Their left edges are at 0, 2 and 6, and
# their confidences are 0.6, 0.4 and 0.5. The first is kept. Work out its left edge after voting,
# store it in `voted_left`, and check it with `vote`.
# ```

# %% tags=["solution"]
voters = np.array([[left, 0.0, left + 10, 10] for left in (0, 2, 6)])
voted_left = float(vote(voters[:1], voters, np.array([0.6, 0.4, 0.5]))[0, 0])
print(round(voted_left, 2))

# %% tags=["self-check"]
expect(
    "voted_left",
    {"Only boxes that overlap the kept one by half may vote.": (2 * 0.4 + 6 * 0.5) / 1.5},
)

# %% [markdown]
# ```{solution} pretrained-votes
# :class: dropdown
# It is {eval}`f"{voted_left:.1f}"`. The third box has an IoU of only 0.25 with the first, so it has
# no vote, however confident it is.
# ```
#
# ```{exercise} One false alarm in two frames
# :label: pretrained-kilometre
# Suppose that a frame shows 0.8 m of one rail, and that sound rail gives false alarms at our rate.
# Store the number for a kilometre of track in `alarms_per_km`. Would you send someone to each?
# ```

# %% tags=["solution"]
alarms_per_km = 2 * (1000 / 0.8) / 2  # two rails, and an alarm in every second frame
print(alarms_per_km)

# %% tags=["self-check"]
expect("alarms_per_km", {"Track has two rails.": 625, "Only every second frame has one.": 2500})

# %% [markdown]
# ```{solution} pretrained-kilometre
# :class: dropdown
# There would be {eval}`f"{alarms_per_km:,.0f}"`, which is far too many to visit. Sound rail may
# well give fewer, but these photographs cannot tell us. Before buying a detector, run it over some
# kilometres of ordinary track and count.
# ```

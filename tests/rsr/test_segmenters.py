import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from scipy import ndimage
from sklearn.metrics import jaccard_score
from threadpoolctl import threadpool_limits

from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.segmenters import UNLABELLED, SegmenterConfig
from adapt.rsr.segmenters.fcn import FcnSegmenter
from adapt.rsr.segmenters.metrics import class_iou
from adapt.rsr.segmenters.morphology import clean_mask
from adapt.rsr.segmenters.networks import Vgg16Fcn, for_inference
from adapt.rsr.segmenters.training import segmentation_loss, train_segmenter

CLASSES = ("background", "obstacle", "target")
LOOKING_DOWN = np.array([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 1], [0, 0, 0, 1.0]])
CAMERA = Camera(np.array([[90, 0, 49.5], [0, 90, 34.5], [0, 0, 1]]), 100, 70, LOOKING_DOWN)
QUICK = SegmenterConfig(width=100, steps=250, batch_size=8, crop_px=48)


def example(rng):
    """A block that only height reveals, and a small flat marker that only colour does."""
    rgb = rng.integers(90, 130, (70, 100, 3), dtype=np.uint8)
    depth, mask = rng.normal(1, 0.002, (70, 100)).astype(np.float32), np.zeros((70, 100), np.uint8)
    (v, u), (row, column) = rng.integers(5, 45, 2), rng.integers((5, 72), (60, 90))
    depth[v : v + 20, u : u + 20] -= 0.1
    mask[v : v + 20, u : u + 20] = 1
    rgb[row : row + 6, column : column + 6] = (30, 200, 40)
    mask[row : row + 6, column : column + 6] = 2
    depth[rng.random(depth.shape) < 0.02] = np.nan
    return Frame(rgb, depth), mask


@pytest.fixture(scope="module")
def segmenter():
    rng = np.random.default_rng(0)
    frames, masks = zip(*(example(rng) for _ in range(20)), strict=True)
    return train_segmenter(frames, masks, CAMERA, CLASSES, QUICK)


def test_it_learns_from_height_and_finds_a_class_of_half_a_percent(segmenter):
    frames, masks = zip(*(example(np.random.default_rng(s)) for s in range(1, 9)), strict=True)
    iou = class_iou([segmenter(frame, CAMERA) for frame in frames], masks, 3)
    assert iou[1] > 0.9
    assert iou[2] > 0.8


def test_a_stored_segmenter_gives_the_same_mask_without_lightning(segmenter, tmp_path):
    segmenter.save(tmp_path)
    frame, _ = example(np.random.default_rng(1))
    loaded = FcnSegmenter.load(tmp_path)
    assert loaded.classes == CLASSES
    assert np.array_equal(loaded(frame, CAMERA), segmenter(frame, CAMERA))
    code = "import sys, adapt.rsr.segmenters.fcn; sys.exit('pytorch_lightning' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_weights_that_do_not_fit_the_classes_are_refused(segmenter, tmp_path):
    segmenter.save(tmp_path)
    meta = json.loads((tmp_path / "segmenter.json").read_text())
    (tmp_path / "segmenter.json").write_text(json.dumps(meta | {"classes": ["a", "b"]}))
    with pytest.raises(SimadaptError, match="damaged"):
        FcnSegmenter.load(tmp_path)


def test_training_repeats_with_its_seed():
    frame, mask = example(np.random.default_rng(0))
    config = SegmenterConfig(width=100, steps=10, batch_size=2, crop_px=32)
    a, b, c = (
        train_segmenter([frame], [mask], None, CLASSES, config, seed).network.head[0].weight
        for seed in (1, 1, 2)
    )
    assert torch.equal(a, b)
    assert not torch.equal(a, c)


def test_unlabelled_pixels_get_no_gradient():
    logits = torch.randn(1, 3, 4, 4, generator=torch.Generator().manual_seed(0)).requires_grad_()
    labels = torch.tensor([[0, 1, 2, UNLABELLED]]).expand(1, 4, 4)
    segmentation_loss(logits, labels).backward()
    assert not logits.grad[..., 3].any()
    assert logits.grad[..., :3].all()


def test_iou_agrees_with_scikit_learn():
    predicted, true = np.random.default_rng(0).integers(0, 3, (2, 30, 30), dtype=np.uint8)
    expected = jaccard_score(true[5:].ravel(), predicted[5:].ravel(), average=None)
    true[:5] = UNLABELLED
    iou = class_iou(predicted, true, 4)
    assert iou[:3] == pytest.approx(expected)
    assert np.isnan(iou[3])


@pytest.mark.parametrize("size", [2, 3, 4])
def test_cleaning_is_scipys_closing_then_opening(size):
    mask = np.pad(np.random.default_rng(size).random((40, 40)) < 0.5 / size, 8)
    kernel = np.ones((size, size))
    expected = ndimage.binary_opening(ndimage.binary_closing(mask, kernel), kernel)
    assert np.array_equal(clean_mask(mask.astype(np.uint8), size), expected)


def test_cleaning_lets_no_class_grow_over_another():
    mask = np.ones((12, 12), np.uint8)
    mask[:, 4:7], mask[2, 1], mask[9, 9] = 2, 0, 2
    expected = np.ones_like(mask)
    expected[:, 4:7] = 2
    assert np.array_equal(clean_mask(mask, 3), expected)


def test_vgg16_takes_torchvision_weights_and_at_first_ignores_height(tmp_path):
    torch.manual_seed(0)
    indices = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
    widths = (3, 64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)
    weights = {}
    for index, inputs, outputs in zip(indices, widths, widths[1:], strict=False):
        weights[f"features.{index}.weight"] = torch.randn(outputs, inputs, 3, 3) / (2 * inputs**0.5)
        weights[f"features.{index}.bias"] = torch.zeros(outputs)
    save_file(weights, tmp_path / "vgg.safetensors")
    network = Vgg16Fcn(3).eval()
    network.load_imagenet_weights(str(tmp_path / "vgg.safetensors"))
    x = torch.randn(1, 5, 32, 48)
    first = torch.nn.functional.conv2d(x[:, :3], weights["features.0.weight"], padding=1)
    assert torch.allclose(network.pretrained[0](x), first, atol=1e-5)
    assert network(x).shape == (1, 3, 32, 48)
    with pytest.raises(SimadaptError, match=r"absent\.safetensors"):
        network.load_imagenet_weights(str(tmp_path / "absent.safetensors"))


def test_folding_the_batch_normalisations_changes_no_logit(segmenter):
    x = torch.randn(1, 5, 32, 48, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(for_inference(segmenter.network)(x), segmenter.network(x), atol=1e-3)


def test_a_seed_gives_one_segmenter_on_any_number_of_threads(worlds):
    world, trained = worlds["navigation"], []
    frames, masks = zip(*world.labelled("training", 2), strict=True)
    for threads in (1, 2):
        with threadpool_limits(threads):
            config = SegmenterConfig(width=240, crop_px=64, steps=10)
            segmenter = train_segmenter(frames, masks, world.calibration, world.classes, config)
        trained.append(torch.cat([p.flatten() for p in segmenter.network.parameters()]))
    assert torch.equal(*trained)

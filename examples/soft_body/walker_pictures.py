"""Draws gaits side by side as an animation, and plots the loss."""

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from walker import GRID, JOURNEY, SIZE, START

WIDTH, HEIGHT, FRAMES = 760, 430, 64
_OVERSAMPLING, _PIXELS_PER_CELL, _LANE = 2, 9.4, 23
_BACKGROUND, _TRACK, _LINE, _SHADOW, _INK = "#fbfaf7", "#ebe7df", "#d9d3c7", "#c9c3b7", "#3b3a36"
_SKIN, _CONTRACTED, _STRETCHED = np.array([(255, 196, 84), (232, 62, 54), (58, 134, 232)])
_LIGHT = np.array([-0.45, 0.8, 0.4])


def _camera(turn=0.3, tilt=0.5):
    """Its rows point right, up, and at the viewer."""
    right = np.array([np.sin(turn), 0, np.cos(turn)])
    back = np.array([-np.cos(turn) * np.cos(tilt), np.sin(tilt), np.sin(turn) * np.cos(tilt)])
    return np.array([right, np.cross(back, right), back])


_CAMERA = _camera()


def surface(filled):
    """The particles at the corners of each square of the lattice's boundary, anticlockwise from outside."""
    numbers = np.pad(np.where(filled, filled.cumsum().reshape(filled.shape) - 1, -1), 1, constant_values=-1)
    squares = []
    for axis in range(3):
        n = numbers.transpose(np.roll((0, 1, 2), -axis))
        corners = np.stack([n[:, :-1, :-1], n[:, 1:, :-1], n[:, 1:, 1:], n[:, :-1, 1:]], axis=-1)
        whole = (corners >= 0).all(axis=-1)
        cubes = whole[:-1] & whole[1:]
        squares += [corners[1:-1][cubes[:-1] & ~cubes[1:]], corners[1:-1][cubes[1:] & ~cubes[:-1]][:, ::-1]]
    return np.concatenate(squares)


def record(walker, gait):
    """For each frame, the particles' positions in the cells of detail 1, and their efforts."""
    scene = walker.scene
    walker.gait.assign(gait)
    positions, efforts = (each.numpy() for each in walker.walk(min(FRAMES, scene.steps)))
    positions = (positions - (0, START[1], 0)) / scene.detail
    return list(zip(positions, np.where(scene.muscle < 0, 0, efforts[:, scene.muscle]), strict=True))


class _Picture:
    def __init__(self, lanes):
        self._image = Image.new("RGB", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING), _BACKGROUND)
        self._draw = ImageDraw.Draw(self._image)
        self._centre = np.array([(GRID[0] + (lanes - 1) * _LANE) / 2, 3.5, GRID[2] / 2])

    def _pixels(self, points):
        flat = (points - self._centre) @ _CAMERA[:2].T * (_PIXELS_PER_CELL, -_PIXELS_PER_CELL)
        return (flat + np.array([WIDTH, HEIGHT]) / 2) * _OVERSAMPLING

    def _polygons(self, corners, colours):
        for pixels, colour in zip(self._pixels(corners).reshape(len(corners), -1).tolist(), colours, strict=True):
            self._draw.polygon(pixels, colour)

    def _patch(self, x, start, stop, colour):
        left, right = x + 1, x + GRID[0] - 1
        self._polygons(np.array([[(left, 0, start), (left, 0, stop), (right, 0, stop), (right, 0, start)]]), [colour])

    def track(self, x, label):
        goal = START[2] + SIZE[2] + JOURNEY
        self._patch(x, 3, goal + 3, _TRACK)
        for z in range(goal, 3, -8):
            self._patch(x, z, z + (0.6 if z == goal else 0.2), _INK if z == goal else _LINE)
        place = self._pixels(np.array([x + GRID[0] / 2, 0, goal + 5.5])).tolist()
        self._draw.text(place, label, _INK, ImageFont.load_default(15 * _OVERSAMPLING), anchor="lm")

    def body(self, corners, efforts):
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        below = corners[normals[:, 1] < 0] * (1, 0, 1)
        self._polygons(below, [_SHADOW] * len(below))

        tint = np.where(efforts[:, None] > 0, _CONTRACTED, _STRETCHED)
        colours = _SKIN + np.abs(efforts[:, None]) * (tint - _SKIN)
        colours *= 0.7 + 0.3 * (normals @ _LIGHT)[:, None]
        order = np.argsort(corners.mean(axis=1) @ _CAMERA[2])
        order = order[normals[order] @ _CAMERA[2] > 0]
        self._polygons(corners[order], map(tuple, colours[order].astype(int).tolist()))

    def finished(self):
        return self._image.reduce(_OVERSAMPLING)


def animate(walker, gaits, path):
    """Write a GIF with a lane for each of `gaits`, which maps labels to gaits. The first is the farthest."""
    squares = surface(walker.scene.filled)
    places = [_LANE * lane for lane in reversed(range(len(gaits)))]
    images = []
    for moment in zip(*(record(walker, gait) for gait in gaits.values()), strict=True):
        picture = _Picture(len(gaits))
        for x, label in zip(places, gaits, strict=True):
            picture.track(x, label)
        for x, (positions, efforts) in zip(places, moment, strict=True):
            picture.body(positions[squares] + (x, 0, 0), efforts[squares].mean(axis=1))
        images.append(picture.finished())

    # One palette with no dithering keeps the still parts still, and the file small.
    palette = Image.fromarray(np.concatenate(images[::5])).quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    first.save(path, save_all=True, append_images=rest, duration=[60] * len(rest) + [1200], loop=0, optimize=True)


def plot(losses, path):
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(range(len(losses)), losses)
    axes.set(xlabel="iteration", ylabel="distance from the goal, in cells", ylim=0)
    figure.savefig(path, dpi=120)

"""A globe beside its flat map, on which equal steps are not equal distances."""

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array
from vi_helpers.plots.style import APPROXIMATION, GREY, INK, TRUTH, Picture, legend, panels

__all__ = ["and_map"]

RADIUS = 6371.0  # of the Earth, in km
TILT = np.radians(30)  # the latitude that faces the viewer


def on_sphere(longitude: ArrayLike, latitude: ArrayLike) -> Array:
    """From degrees to unit vectors, of shape (3, ...): towards the viewer, east, and north."""
    lon, lat = np.broadcast_arrays(np.radians(longitude), np.radians(latitude))
    return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def as_globe(points: Array) -> Array:
    """The sphere seen from afar. Points on its far side become NaN, and are not drawn."""
    x, y, z = points
    visible = x * np.cos(TILT) + z * np.sin(TILT) >= 0
    return np.where(visible, [y, z * np.cos(TILT) - x * np.sin(TILT)], np.nan)


def as_map(points: Array) -> Array:
    """Longitude and latitude, in degrees."""
    x, y, z = points
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])


def circle(longitude: float, latitude: float, km: float) -> Array:
    """The points at one distance, over the surface, from a centre."""
    centre, north = on_sphere(longitude, latitude), on_sphere(longitude, latitude + 90)
    bearing = np.linspace(0, 2 * np.pi, 60)
    rim = np.outer(north, np.cos(bearing)) + np.outer(np.cross(north, centre), np.sin(bearing))
    return np.cos(km / RADIUS) * centre[:, None] + np.sin(km / RADIUS) * rim


def length(points: Array) -> float:
    """The length of a finely drawn route, in km, over the surface and not through it."""
    chords = np.linalg.norm(np.diff(points), axis=0)
    return RADIUS * float(np.sum(2 * np.arcsin(chords / 2)))


class Globe:
    """Circles of one true size, and two routes between two places at one latitude."""

    def __init__(self) -> None:
        self.figure, [globe, flat] = panels(2, height=4)
        globe.get_gridspec().set_width_ratios([1, 1.7])  # type: ignore[union-attr]
        self.views = [(globe, as_globe), (flat, as_map)]
        across = np.linspace(-1, 1, 181)
        meridians = [on_sphere(lon, 90 * across) for lon in range(-150, 181, 30)]
        parallels = [on_sphere(180 * across, lat) for lat in range(-60, 61, 30)]
        centres = [(lon, lat) for lon in range(-120, 121, 60) for lat in (-75, -45, 0, 45, 75)]
        for ax, view in self.views:
            for line in meridians + parallels:
                ax.plot(*view(line), color=GREY, linewidth=0.4)
            for centre in centres:
                ax.plot(*view(circle(*centre, 700)), color=INK, linewidth=0.7)
        globe.plot(np.cos(np.pi * across), np.sin(np.pi * across), color=GREY)
        globe.set(aspect="equal", title="The globe")
        globe.set_axis_off()
        flat.plot([], [], "o", color=INK, fillstyle="none", label="circles of radius 700 km")
        flat.set(xlim=(-180, 180), ylim=(-90, 90), aspect="equal", title="Its flat map")
        flat.set(xticks=range(-180, 181, 60), yticks=range(-90, 91, 30))
        flat.set(xlabel="longitude, in degrees", ylabel="latitude, in degrees")
        self.routes = [
            ax.plot([], [], label=label, marker="o", markevery=[0, -1], **style)[0]
            for ax, _ in self.views
            for label, style in [("straight on the map", APPROXIMATION), ("shortest route", TRUTH)]
        ]
        self.moving = self.routes[::-1]  # drawn in this order, the dashes show on a shared route
        legend(self.figure)
        self.figure.description = (
            "A globe beside its flat map, with two routes between places at one latitude: one is "
            "straight on the map, and the other is the shortest. Circles of one true size look "
            "round on the equator of the map, and ever wider towards its poles."
        )

    def show(self, latitude: float, gap: float) -> str:
        straight = on_sphere(np.linspace(-gap / 2, gap / 2, 200), latitude)
        chord = np.linspace(straight[:, 0], straight[:, -1], 200, axis=1)
        shortest = chord / np.linalg.norm(chord, axis=0)
        drawn = [view(route) for _, view in self.views for route in (straight, shortest)]
        for line, points in zip(self.routes, drawn, strict=True):
            line.set_data(*points)
        return (
            f"Straight on the map: {length(straight):,.0f} km, at {length(straight) / gap:.0f} km "
            f"a degree  ·  shortest route: {length(shortest):,.0f} km"
        )


def and_map(latitude: float = 40, gap: float = 120) -> Picture:
    """Two routes between places `gap` degrees of longitude apart, on the globe and on its map."""
    scene = Globe()
    scene.show(latitude, gap)
    shortest = "the shortest route bows towards the pole" if latitude else "the routes coincide"
    scene.figure.description += (
        f" Here the places are {gap:g} degrees apart at latitude {latitude:g}, and {shortest}."
    )
    return scene.figure

"""Outlines, and the files that hold them: JSON, mask pictures and ImageJ ROIs."""

from sonocor.formats.roi.files import read_rois, write_rois
from sonocor.formats.roi.mask import read_mask
from sonocor.formats.roi.model import SIDES, Point, Polygon, Roi, as_polygon
from sonocor.formats.roi.raster import ellipse, rasterise, rectangle

__all__ = [
    "SIDES",
    "Point",
    "Polygon",
    "Roi",
    "as_polygon",
    "ellipse",
    "rasterise",
    "read_mask",
    "read_rois",
    "rectangle",
    "write_rois",
]

"""An array of positions and the variables beside it, as a Sequence."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array, Sequence
from ssc_cli.readers.assembly import companions
from ssc_cli.readers.assembly.axes import Usual, choose_reading
from ssc_cli.readers.assembly.checks import finished
from ssc_cli.readers.assembly.mask_variables import BARE_MASKS, check_not_inverted, mask_names, may_be_its_mask
from ssc_cli.readers.assembly.masks import (
    could_be_mask,
    masks_from_files,
    seen_by,
    undecided,
    varies,
)
from ssc_cli.readers.assembly.roles import given_roles
from ssc_cli.readers.assembly.truth import UNLABELLED, truth_from
from ssc_cli.readers.containers.store import Store
from ssc_cli.readers.failures import excerpt
from ssc_cli.readers.limits import check_size, shape_text
from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.words import Role


@dataclass(frozen=True)
class Layout:
    """What a layout says about its array of tracks."""

    name: str
    usual: Usual | None = None
    masks: Collection[str] = ()
    """Its own masks, true where seen, which must fit if they are there."""
    others: Collection[str] = ()
    """Its variables that are no masks, whatever their shapes."""
    labels: str | None = None
    """Its own labels, which win over other names."""
    zero_is_outlier: bool = False
    projective: bool = False
    """Whether a third coordinate is a scale to divide by."""
    notes: Mapping[str, str] = field(default_factory=dict)


def sequence_in(store: Store, name: str, options: ReadOptions, layout: Layout) -> Sequence:
    """The tracks in the variable `name`, with their masks, labels and ids."""
    taken = {name, *layout.others, *companions.names(options)}
    roles, unknown = mask_names(store, store.shapes[name], taken, options, layout.masks)
    wanted = [name, *roles, *unknown, *companions.present(store, options, layout.labels)]
    arrays = store.read(list(dict.fromkeys(wanted)))
    array = _without_batch_axis(arrays[name])
    for other in unknown:
        if may_be_its_mask(arrays[other].squeeze(), array):
            raise undecided("array", other, arrays[other], roles)
    masks = {mask: seen_by(arrays[mask], role, mask, options.threshold) for mask, role in roles.items()}
    masks |= masks_from_files(options)
    label_name = companions.label_name(arrays, options, layout.labels, taken={name, *roles})
    labels = arrays[label_name] if label_name else None

    count = None if labels is None else labels.size
    reading, reason = choose_reading(array, list(masks.values()), count, options, layout.usual)
    tracks, visible = reading.view(array), None
    check_size(*tracks.shape[:2])
    for mask_name, mask in masks.items():
        if (seen := reading.view_mask(mask, array)) is None:
            raise InputError(
                f"'{excerpt(mask_name)}', a mask of {shape_text(mask.shape)}, does not fit {len(tracks):,} tracks of "
                f"{tracks.shape[1]:,} frames; check the file, or pass --visible none to ignore it"
            )
        if mask_name in BARE_MASKS and mask_name not in layout.masks and not (options.visible or options.occluded):
            check_not_inverted(mask_name, seen, tracks, roles)
        visible = seen if visible is None else visible & seen
    if tracks.shape[2] == 3:
        tracks, visible = _without_third_coordinate(tracks, visible, layout.projective, options)

    used = {"tracks from": name, "mask from": ", ".join(masks), "truth from": label_name}
    notes = {
        "layout": layout.name,
        **{key: text for key, text in used.items() if text},
        "axes": f"{reading} ({reason})",
    }
    sequence = finished(Sequence(tracks, visible, notes=notes | dict(layout.notes)))
    sequence = companions.described(sequence, arrays, label_name)
    if labels is None:
        return sequence
    if labels.size != len(tracks):
        raise InputError(
            f"there are {labels.size:,} labels for {len(tracks):,} tracks; choose others with --truth-name, "
            "or pass --no-truth"
        )
    truth, notes = truth_from(labels, options.zero_label or ("outlier" if layout.zero_is_outlier else None))
    return replace(sequence, truth=truth if (truth != UNLABELLED).any() else None, notes={**sequence.notes, **notes})


def without_notes(sequence: Sequence, *keys: str) -> Sequence:
    """For text layouts, whose arrays have names that are not in the file."""
    return replace(sequence, notes={key: note for key, note in sequence.notes.items() if key not in keys})


def _without_batch_axis(array: Array) -> Array:
    """Networks give 1 x F x N x 2, and OpenCV F x N x 1 x 2."""
    if array.dtype.kind == "b":
        raise InputError("holds true and false, so it is a mask and not tracks; give it beside them with --visible")
    if array.dtype.kind not in "iuf":
        raise InputError(f"the tracks are of type {array.dtype}, not real numbers; save them as floats")
    if array.size == 0:
        raise InputError("the array of tracks is empty; check the file")
    while array.ndim > 3 and 1 in array.shape:
        array = array.squeeze(array.shape.index(1))
    if array.ndim > 3:
        raise InputError(f"an array of {shape_text(array.shape)} is a batch of clips; save each clip apart")
    return array


def _without_third_coordinate(
    points: Array, mask: Array | None, projective: bool, options: ReadOptions
) -> tuple[Array, Array | None]:
    """It is a homogeneous scale or a flag, unless --columns says that it is a score or a depth."""
    tracks, third, given = points[..., :2], points[..., 2], given_roles(options)
    role: Role = "occluded" if given.get("occluded") == "3" else "visible"
    if given.get(role) == "3":
        seen = seen_by(third, role, "the third coordinate", options.threshold)
        return tracks, seen if mask is None else mask & seen
    plain = third == 1
    if plain.all() or given.get("z") == "none" or not (projective or varies(third)):
        return tracks, mask
    present = (third != 0) & np.isfinite(third)
    if mask is not None:
        present &= mask
    if not (present & ~plain).any():
        return tracks, present
    if projective:
        return tracks / third[..., None], present
    as_score = "--columns visible=3 if it scores how well each is seen, or " * could_be_mask("", third)
    raise InputError(
        f"there is a third coordinate that is not 1 or 0; pass {as_score}--columns z=none to use x and y alone"
    )

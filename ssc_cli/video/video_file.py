"""Frames from a video file, decoded by FFmpeg through PyAV."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from uuid import UUID

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from ssc_cli.errors import InputError
from ssc_cli.model import Array
from ssc_cli.video.clip import DEFAULT_RATE, LONGEST_SIDE, Clip, Frame, check_size

Log = list[tuple[int, str, str]]
"""FFmpeg's messages: level, source and text."""

# Only containers that hold their own frames, and no protocol at all: a playlist cannot make FFmpeg open anything.
_OPTIONS = {"format_whitelist": "mov,avi,matroska,gif,mpegts,mpeg,flv,asf,ogg", "protocol_whitelist": "none"}
_OPTIONS |= {"flv_full_metadata": "1"}  # For the file size that an FLV header states.
_TRANSPORT_PACKETS = (188, 192, 204)
_GIF_TRAILER = b"\x00;"
_ASF_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_OGG_PAGE = b"OggS\0"
_END_BYTES = 2**16  # More than the longest Ogg page.
_REMEDY = "copy or export it again"


class VideoFile(Clip):
    def __init__(self, path: Path, chosen: slice = slice(None)) -> None:
        self.path = path
        with _logged_errors() as errors, self._open() as (container, stream):
            check_size((stream.codec_context.width or LONGEST_SIDE, stream.codec_context.height or LONGEST_SIDE))
            count = self._count_frames(container, stream, errors)
        with self._open() as (container, stream):
            if (first := next(container.decode(stream), None)) is None:
                raise InputError(f"no frame of this video can be decoded; {_REMEDY}")
            self._stored_size = round(first.width * float(stream.sample_aspect_ratio or 1)), first.height
            matrix = first.side_data.get("DISPLAYMATRIX")
            self._turn = np.eye(2) if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
        self._transposed = abs(self._turn[0, 1]) > abs(self._turn[0, 0])
        width, height = self._stored_size
        super().__init__((height, width) if self._transposed else (width, height), count, chosen)

    def frames(self) -> Iterator[Frame]:
        converter = VideoReformatter()
        with self._open() as (container, stream):
            decoded = islice(enumerate(container.decode(stream)), self.numbers.start, self.numbers.stop)
            for number, frame in decoded:
                if frame.is_corrupt:
                    raise InputError(f"the video is damaged at frame {number}; {_REMEDY}")
                image = converter.reformat(frame, *self._stored_size, "rgb24", threads=1).to_ndarray()
                yield Frame(self._upright(image), number / DEFAULT_RATE if frame.time is None else frame.time)

    def _upright(self, image: Array) -> Array:
        """Turned and mirrored as a player shows it. The display matrix takes the row (x, y) to the screen."""
        if self._transposed:
            image = cv2.transpose(image)
        for sign, flip_code in zip(self._turn.sum(axis=0), (1, 0), strict=True):
            if sign < 0:
                image = cv2.flip(image, flip_code)
        return image

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        with self.path.open("rb") as file:
            try:
                container = av.open(file, "r", options=_OPTIONS)
            except (av.FFmpegError, OSError) as error:  # FFmpeg seeks before the start of an empty file.
                raise InputError(f"it is cut off, or is not a video of a known kind; {_REMEDY}") from error
            with container:
                if (stream := container.streams.best("video")) is None or stream.codec_context is None:
                    raise InputError(f"it is cut off, or holds no video that can be decoded; {_REMEDY}")
                assert isinstance(stream, av.VideoStream)
                stream.codec_context.thread_count = 1
                stream.codec_context.options = {"err_detect": "explode"}  # Otherwise damage is painted over.
                try:
                    yield container, stream
                except av.FFmpegError as error:
                    raise InputError(f"the video is damaged or cut off; {_REMEDY}") from error

    def _count_frames(self, container: InputContainer, stream: av.VideoStream, errors: Log) -> int:
        """Read the packets without decoding them, which is quick, and refuse a file that ends before it should."""
        count, stored, end, broken = 0, 0, 0, False
        for packet in container.demux(stream):
            if packet.size:
                count, stored = count + (not packet.is_discard), stored + 1
                end, broken = max(end, (packet.dts or 0) + (packet.duration or 1)), packet.is_corrupt
        size = self.path.stat().st_size
        match container.format.name.split(",")[0]:
            case "mov":  # A fragment's index, moof, comes before its frames.
                broken |= stored < len(stream.index_entries) or _last_box(self.path) == b"moof"
            case "avi":  # Its header counts ticks, of which a dropped frame takes one too.
                broken |= end < stream.frames - 1
            case "matroska":  # It may state no length, but its reader reports a cut or a damaged block.
                broken |= any(source == container.format.name for _, source, _ in errors)
            case "mpegts":  # It states no length, but consists of packets of one size.
                broken |= all(size % length for length in _TRANSPORT_PACKETS)
            case "gif":
                broken |= not _tail(self.path).rstrip().rstrip(b"\0").endswith(_GIF_TRAILER)
            case "flv":  # A live recording states 0, or nothing.
                stated = container.metadata.get("filesize", "")
                broken |= stated.isdecimal() and size < int(stated)
            case "asf":
                broken |= size < _stated_asf_size(self.path)
            case "ogg":
                broken |= not _ends_ogg_stream(_tail(self.path))
        if broken:
            raise InputError(f"the video is cut off or damaged, with {count:,} frames left; {_REMEDY}")
        return count


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return file.read()


def _ends_ogg_stream(tail: bytes) -> bool:
    """Whether the last page is whole, and has the end-of-stream flag. Its header lists the lengths of its segments."""
    page = tail.rpartition(_OGG_PAGE)[2]
    flags, segments = struct.unpack_from("B20xB", page.ljust(22, b"\0"))
    return bool(flags & 4) and len(page) >= 22 + segments + sum(page[22 : 22 + segments])


def _last_box(path: Path) -> bytes:
    """The type of an MP4 file's last top-level box. Each starts with its length and type."""
    kind, start = b"", 0
    with path.open("rb") as file:
        while len(header := file.read(16)) >= 8:
            length, kind, long_length = struct.unpack(">I4sQ", header.ljust(16, b"\0"))
            length = long_length if length == 1 else length
            if length < 8 or (start := start + length) >= path.stat().st_size:  # 0 stands for the rest of the file.
                break
            file.seek(start)
    return kind


def _stated_asf_size(path: Path) -> int:
    """From a WMV file's File Properties Object; 0 for a broadcast, whose size is unknown."""
    with path.open("rb") as file:
        properties = file.read(_END_BYTES).partition(_ASF_FILE_PROPERTIES)[2]
    size, flags = struct.unpack_from("<24xQ40xI", properties.ljust(76, b"\0"))
    return 0 if flags & 1 else size


@contextmanager
def _logged_errors() -> Iterator[Log]:
    level, skip_repeated = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as errors:
            yield errors
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skip_repeated)

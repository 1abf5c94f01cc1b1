import socket

import av
import numpy as np
import pytest

from ssc_cli.errors import InputError
from ssc_cli.video import clip
from ssc_cli.video.video_file import VideoFile
from tests.clips import difference, read, rendered, write_video

KINDS = {
    "a.mp4": {"movflags": "+faststart"},
    "index_last.mp4": {},
    "fragmented.mp4": {"movflags": "frag_keyframe+empty_moov"},
    "ten_bit.mov": {"pixels": "yuv420p10le", "movflags": "+faststart"},
    "a.mkv": {},
    "a.webm": {"codec": "libvpx"},
    "recorded.webm": {"codec": "libvpx", "live": "1"},
    "a.avi": {"codec": "mpeg4"},
    "full_range.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "a.mts": {},
    "a.flv": {},
    "a.wmv": {"codec": "wmv2"},
    "a.ogv": {"codec": "libvpx", "page_duration": "40000"},
    "a.gif": {"codec": "gif", "pixels": "rgb8"},
}


@pytest.mark.parametrize("name", KINDS)
def test_every_container_gives_all_frames(tmp_path, name):
    images = rendered()[0]
    video = VideoFile(write_video(tmp_path / name, images, **KINDS[name]))
    assert (video.size, video.numbers) == ((256, 160), range(12))
    assert difference(read(video), images) < (20 if "gif" in name else 4)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.8, 0.93])
def test_a_cut_off_file_is_refused(tmp_path, name, share):
    path = write_video(tmp_path / name, rendered()[0], **KINDS[name])
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size) | bool(share)])  # Odd, so inside a packet.
    with pytest.raises(InputError, match="again"):
        read(VideoFile(path))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_file_cut_between_two_frames_is_refused(tmp_path, name):
    path = write_video(tmp_path / name, rendered()[0], **KINDS[name])
    with av.open(str(path)) as container:
        last = list(container.demux())[6]
    path.write_bytes(path.read_bytes()[: last.pos + last.size + 4 * (name == "a.mkv")])
    with pytest.raises(InputError, match="cut off"):
        VideoFile(path)


@pytest.mark.parametrize("name", ["a.flv", "a.wmv", "a.ogv"])
def test_a_stream_cut_between_two_packets_is_refused(tmp_path, name):
    path = write_video(tmp_path / name, rendered()[0], **KINDS[name])
    with av.open(str(path)) as container:
        start = list(container.demux())[7].pos
    path.write_bytes(path.read_bytes()[:start])
    with pytest.raises(InputError, match=r"cut off or damaged, with [4-7] frames left"):
        VideoFile(path)


def test_an_mp4_cut_inside_a_fragments_index_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mp4", rendered()[0], movflags="frag_every_frame+empty_moov")
    content = path.read_bytes()
    assert len(read(VideoFile(path))) == 12
    for kept in (4, 12, 40):
        path.write_bytes(content[: content.rindex(b"moof") + kept])
        with pytest.raises(InputError, match="cut off"):
            VideoFile(path)


@pytest.mark.parametrize("name", ["a.flv", "a.wmv", "a.ogv"])
def test_a_recording_to_a_pipe_states_no_size_and_is_read(tmp_path, name):
    class Pipe:
        def __init__(self, file):
            self.name, self.write = file.name, file.write

    with (tmp_path / name).open("wb") as file:
        write_video(Pipe(file), rendered()[0], **KINDS[name])
    assert len(read(VideoFile(tmp_path / name))) == 12


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_damage_in_the_middle_is_refused(tmp_path, name):
    path = write_video(tmp_path / name, rendered()[0], **KINDS[name])
    content = path.read_bytes()
    start = int(0.7 * len(content))
    path.write_bytes(content[:start] + bytes(1500) + content[start + 1500 :])
    with pytest.raises(InputError, match="damaged"):
        read(VideoFile(path))


@pytest.mark.parametrize("quarter_turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phones_rotation_flag_is_followed(tmp_path, quarter_turns, mirrored):
    def flag(stream):
        stream.set_display_rotation(90 * quarter_turns, hflip=mirrored)

    images = rendered()[0]
    shown = np.rot90(images, quarter_turns, axes=(1, 2))[:, :, :: -1 if mirrored else 1]
    video = VideoFile(write_video(tmp_path / "a.mov", images, prepare=flag))
    assert video.size == shown.shape[2:0:-1]
    assert difference(read(video), shown) < 4


def test_wide_pixels_are_shown_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = 2

    assert read(VideoFile(write_video(tmp_path / "a.mp4", rendered()[0], prepare=widen))).shape == (12, 160, 512, 3)


def test_grey_frames_of_odd_size(tmp_path):
    images = rendered()[0][:, :159, :255, 1:2].repeat(3, axis=3)
    assert difference(read(VideoFile(write_video(tmp_path / "a.mkv", images, "ffv1", "gray"))), images) < 1


def test_a_variable_rate_keeps_each_frame_once_with_its_time(tmp_path):
    times = [0, 40, 80, 300, 320, 900]
    video = VideoFile(write_video(tmp_path / "a.mkv", rendered()[0][:6], times=times))
    assert [round(1000 * frame.seconds) for frame in video.frames()] == times


def test_chosen_frames(tmp_path):
    path = write_video(tmp_path / "a.mp4", rendered()[0])
    assert np.array_equal(read(VideoFile(path, slice(3, 8))), read(VideoFile(path))[3:8])
    with pytest.raises(InputError, match="has 12 frames"):
        VideoFile(path, slice(3, 13))
    with pytest.raises(InputError, match="at least 2 frames"):
        VideoFile(path, slice(3, 4))


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="8200 x 32"):
        VideoFile(write_video(tmp_path / "wide.mp4", np.zeros((2, 32, 8200, 3), np.uint8)))
    monkeypatch.setattr(clip, "MOST_FRAMES", 10)
    path = write_video(tmp_path / "a.mp4", rendered()[0])
    with pytest.raises(InputError, match="--frames 0:10"):
        VideoFile(path)
    assert len(VideoFile(path, slice(10)).numbers) == 10


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/a.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile real.mp4\n",
        "{url}/a.mp4\n",
    ],
)
def test_a_playlist_opens_nothing(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "real.mp4", rendered()[0])
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / "a.mp4").write_text(text.format(url=f"http://127.0.0.1:{server.getsockname()[1]}"))
        with pytest.raises(InputError, match="not a video"):
            VideoFile(tmp_path / "a.mp4")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

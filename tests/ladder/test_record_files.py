from contextlib import closing

from support import EXAMPLES

from durak_ladder.record_files import RecordWriter, game_in


def test_a_record_file_may_be_moved_while_it_is_written(tmp_path):
    record = game_in(EXAMPLES / "games.jsonl", 1)
    with closing(RecordWriter(tmp_path / "games.jsonl")) as writer:
        moved = (tmp_path / "games.jsonl").rename(tmp_path / "moved.jsonl")
        writer.write([record])
    assert game_in(moved, 1) == record

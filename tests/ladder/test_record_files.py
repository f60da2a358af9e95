from contextlib import closing

from support import EXAMPLES

from durak_ladder.records.files import RecordWriter, numbered_games


def test_a_record_file_may_be_moved_while_it_is_written(tmp_path):
    [(_, record)] = numbered_games(EXAMPLES / "games.jsonl", [1])
    with closing(RecordWriter(tmp_path / "games.jsonl")) as writer:
        moved = (tmp_path / "games.jsonl").rename(tmp_path / "moved.jsonl")
        writer.write([record])
    assert numbered_games(moved, [1]) == [(1, record)]

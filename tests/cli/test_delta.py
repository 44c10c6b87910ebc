"""`lochan delta`."""


def test_out_and_in_again(lochan):
    lochan.ok("sql", "lake", "CREATE TABLE t AS SELECT range::VARCHAR AS id FROM range(50)")
    assert (
        lochan.ok("delta", "export", "lake", "t", "out", "-f", "csv").splitlines()[1]
        == "0,50,1,0,0"
    )
    lochan.ok("delta", "import", "second", "t", "out", "--history", "--version", "0")
    done = lochan.run("delta", "import", "third", "t", "out", "--in-place")
    assert (done.returncode, "another DuckLake writer's may" in done.stderr) == (0, True)
    for lake in ("second", "third"):
        assert lochan.rows("SELECT count(id) FROM t", lake) == [(50,)]
    assert "delta:" in lochan.ok("index", "create", "lake", "delta:out", "id")
    assert "no Delta table" in lochan.error("delta", "import", "new", "u", "nowhere")
    assert not (lochan.folder / "new").exists()

from pipelines.formats import Counts, ReadOptions, message_schema, read_messages


def read(*payloads, **options):
    options = ReadOptions(**options)
    return read_messages(payloads, options, message_schema(options, taken=["disaster"]))


def test_each_message_is_json_or_text():
    texts = ["[BREAKING] flood", "{sigh} more rain", "42", "null", '"Quoted"', "", "Two\nlines\n"]
    batch = read(
        b'{"text": "flat"}',
        *(text.encode() for text in texts),
        b'{\n "data": [{"text": "first"}, {"text": "second"}]\n}',
        b'{"delete": {"status": {"id": 1}}}',
    )
    assert batch.tweets["text"].to_pylist() == ["flat", *texts, "first", "second"]
    assert batch.tweets["source_position"].to_pylist() == [*range(9), 8]
    assert batch.counts == Counts(records=11, tweets=10, skipped=1)


def test_broken_json_and_binary_are_rejected():
    broken = [b'{"text": "cut o', b"{not json", b"{'text': 'x'}", b'[{"text": ', b"{}", b"\xff\xfe"]
    batch = read(b'{"text": "flat"}', *broken, b'{"text": "a"}{"text": "b"}')
    assert batch.tweets["text"].to_pylist() == ["flat"]
    assert [reject.source_position for reject in batch.rejects] == list(range(1, 8))


def test_kept_fields_and_plain_text_share_a_schema():
    batch = read(b'{"said": "Snow", "disaster": 1}', b"Dry", text_column="said", keep=("disaster",))
    assert batch.tweets.select(["text", "input_disaster"]).to_pylist() == [
        {"text": "Snow", "input_disaster": "1"},
        {"text": "Dry", "input_disaster": None},
    ]


def test_no_messages():
    assert read().counts == Counts()


def test_the_encoding_holds_for_json_and_text():
    batch = read(b'{"text": "It\x92s wet"}', b"It\x92s wet", b"\x81", encoding="cp1252")
    assert (batch.tweets["text"].to_pylist(), len(batch.rejects)) == (["It’s wet"] * 2, 1)

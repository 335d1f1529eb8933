import pytest

from pipelines.errors import TweetsiftError

CLEAN = [{"id": "1", "text": "Snow, more snow"}, {"id": "2", "text": "Dry"}]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"Snow, more snow"\n2,Dry',
        "\ufeffID;Text\r\n1;Snow, more snow\r\n2;Dry\r\n",
        " Tweet ID \t Tweet-Text \n1\tSnow, more snow\n2\tDry\n",
        "id|text\n1|Snow, more snow\n2|Dry\n",
        'id,text\r\r\n1,"Snow, more snow"\r\r\n2,Dry\r\r\n',
        'id,text\r\n1,"Snow, more snow"\n2,Dry\r\n',
        'Tweets\nExported 14 Sep 2023, by the desk\n\nid,text\n1,"Snow, more snow"\n2,Dry\n',
        'Tweets,\n,\nid,text\n1,"Snow, more snow"\n,\n \n"",""\n2,Dry\n,\n',
        "sep=;\nid;text\n1;Snow, more snow\n2;Dry\n",
        '[Export]\nid,text\n1,"Snow, more snow"\n2,Dry\n',
        'id, text\n1, "Snow, more snow"\n2, Dry\n',
        'id,text,,\n1,"Snow, more snow",,\n2,Dry\n',
        ',id,text\n,1,"Snow, more snow"\n,2,Dry\n',
        '"id", "text"\n"1", "Snow, more snow" \n2 ,"Dry"\n',
        'id,text\n"=""1""","Snow, more snow"\n\'2,Dry\n',
        '\ufeffid,text\n1,"Snow, more snow"\n\ufeffid,text\n2,Dry\n',
        'id,text,full_text\n1,Snow…,"Snow, more snow"\n2,Dry,\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read_content, content):
    batch = read_content(content)
    assert batch.tweets.select(["id", "text"]).to_pylist() == CLEAN
    assert batch.tweets.column_names[-1] == "source_position"
    assert batch.counts.records == 2


def test_quotes_that_are_the_tweets_own_stay(read_content):
    batch = read_content('id\ttext\n1\t"Stay indoors" says the van\n2\tA 5" nail\n3\tone\rtwo\n')
    assert batch.tweets["text"].to_pylist() == ['"Stay indoors" says the van', 'A 5" nail', "one\rtwo"]


def test_an_unclosed_quote_is_rejected_with_its_place(read_content):
    batch = read_content('id,text\n1,"Open\n2,Kept\n3,"Also, kept"\n4,"Cut o')
    assert batch.tweets["id"].to_pylist() == ["2", "3"]
    assert [(reject.source_position, reject.payload) for reject in batch.rejects] == [
        (8, '1,"Open'),
        (38, '4,"Cut o'),
    ]
    assert "quote" in batch.rejects[0].reason


def test_one_column_keeps_its_commas(read_content):
    expected = ["Snow, more snow; ice", "Two\nlines", ""]
    body = 'Snow, more snow; ice\n"Two\nlines"\n\n""\n'
    assert read_content(f"text\n{body}").tweets["text"].to_pylist() == expected
    assert read_content(body, columns=("text",)).tweets["text"].to_pylist() == expected


def test_a_header_alone_gives_the_schema(read_content):
    tweets = read_content("id,text,target").tweets
    assert (len(tweets), tweets.column_names[-1]) == (0, "target")


def test_the_only_column_with_prose_is_the_text(read_content):
    tweets = read_content("text,content\nThe river is up,photo\n").tweets
    assert tweets.select(["text", "content"]).to_pylist() == [{"text": "The river is up", "content": "photo"}]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "text,tweet\nThe river is up,river up\n",
            {},
            r"more than one column.*\(text, tweet\).*--text_column",
        ),
        ("text,Text\nThe river is up,river up\n", {}, "more than one column"),
        ("text,text\nThe river is up,river up\n", {}, "more than one column"),
        ("id,kind,msg\n1,tweet,The river is up\n", {}, "found: id, kind, msg.*--text_column"),
        ("1702201346356154373,tweet,The river is up\n", {}, "no header row.*--columns"),
        ("The river is up by the mill\nDry here\n", {}, "no header row.*--columns text"),
        ("1702201346356154373\n1702201346356154374\n", {}, "ids but no tweet text"),
        ("1,Dry\n", {"columns": ("id", "text", "lang")}, "has 2 columns, but --columns names 3"),
        ("id,text\n1,Dry\n", {"text_column": "body"}, "no column body for --text_column"),
        ("id,text\n1,Dry\n", {"id_column": "key"}, "no column key for --id_column"),
        ("id,text\n1,Dry\n", {"time_column": "when"}, "no column when for --time_column"),
        (b"id,text\n1,\x81\n", {"encoding": "cp1252"}, "not cp1252"),
        ("id,text\n1,Dry\n".encode("utf-16-le"), {}, "UTF-16"),
        (
            b"id,text\n" + b"1,Dry\n" * 100_000 + b"2,It\x92s wet\n",
            {},
            "not UTF-8.*0x92.*600,012.*--encoding",
        ),
    ],
    ids=range(14),
)
def test_what_is_ambiguous_stops_the_run(read_content, content, options, message):
    with pytest.raises(TweetsiftError, match=message):
        read_content(content, **options)


def test_a_flattened_api_table_gives_whole_retweets(read_content):
    tweets = read_content(
        "id,text,user.screen_name,user.location,retweeted_status.full_text,retweeted_status.user.screen_name\n"
        "1,RT @mira: The riv…,osk,Ollerby,The river is up,mira\n2,Dry,osk,,,\n"
    ).tweets
    assert tweets.select(["text", "author", "location", "is_retweet"]).to_pylist() == [
        {"text": "RT @mira: The river is up", "author": "osk", "location": "Ollerby", "is_retweet": True},
        {"text": "Dry", "author": "osk", "location": None, "is_retweet": False},
    ]


def test_a_review_comes_back_without_its_guards(read_content):
    rows = "'1702201346356154373;'@mira hello;yes;unsure\r\n2;''Tis wet;no;random\r\n3;'Tis dry;;random\r\n"
    tweets = read_content(f"\ufeffid;text;label;picked_as\r\n{rows}").tweets.to_pydict()
    assert tweets["id"][0] == "1702201346356154373"
    assert (tweets["text"], tweets["label"]) == (["@mira hello", "'Tis wet", "'Tis dry"], ["yes", "no", ""])


def test_an_apostrophe_stays_in_other_tables(read_content):
    assert read_content("id,text\n1,'@mira hello\n").tweets["text"].to_pylist() == ["'@mira hello"]

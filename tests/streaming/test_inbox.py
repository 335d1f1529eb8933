import threading

import pytest

from pipelines.formats import Counts, ReadOptions, message_schema, read_messages
from pipelines.streaming import delivery
from pipelines.streaming.delivery import FULL_BYTES, FULL_MESSAGES, Delivery, Messages, deliveries
from pipelines.streaming.inbox import Inbox


def messages(payloads, received=0.0):
    return Messages([f"m{number}" for number in range(len(payloads))], payloads, received, received)


def take(inbox):
    while (taken := inbox.take()) == []:
        pass
    return taken


@pytest.mark.parametrize("payloads", [[b"a"] * FULL_MESSAGES, [b"a" * FULL_BYTES]])
def test_a_full_inbox_is_due_at_once_and_holds_its_reader_back(payloads):
    inbox, second_put = Inbox(flush_seconds=3600), threading.Event()

    def read():
        inbox.put(messages(payloads))
        inbox.put(messages([b"b"]))
        second_put.set()

    inbox.start([read])
    assert not second_put.wait(0.3)
    assert [each.payloads for each in take(inbox)[0].arrivals] == [payloads]
    assert [each.payloads for each in take(inbox)[0].arrivals] == [[b"b"]]
    assert take(inbox) is None


def test_what_a_failed_reader_had_read_is_still_delivered():
    inbox = Inbox(flush_seconds=3600)

    def read():
        inbox.put(messages([b"a"]))
        raise OSError("gone")

    inbox.start([read])
    assert len(take(inbox)) == 1
    assert (take(inbox), str(inbox.error)) == (None, "gone")


def test_midnight_and_size_end_a_delivery():
    arrivals = [messages([b"a"], 86_399), messages([b"b" * FULL_BYTES], 86_400), messages([b"c"], 86_401)]
    assert [each.name[:10] for each in deliveries(arrivals)] == ["1970-01-01", "1970-01-02", "1970-01-02"]


def test_a_message_that_breaks_the_reader_costs_only_itself(monkeypatch):
    def fragile(payloads, *arguments):
        if b"poison" in payloads:
            raise RecursionError("too deep")
        return read_messages(payloads, *arguments)

    monkeypatch.setattr(delivery, "read_messages", fragile)
    arrived = Delivery("name", [messages([b"one", b"poison", b'{"cut', b"two"])])
    rejects, batch = arrived.read(ReadOptions(), message_schema(ReadOptions()))
    assert batch.tweets.select(["message_id", "text"]).to_pydict() == {
        "message_id": ["m0", "m3"],
        "text": ["one", "two"],
    }
    assert {each["message_id"]: each["payload"] for each in rejects} == {"m1": "poison", "m2": '{"cut'}
    assert batch.counts == Counts(records=4, tweets=2, rejected=2)

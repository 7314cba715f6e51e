"""Which streams a GPU table makes wait, shown on streams that only take notes."""

import pytest
from keepif._frameworks import Framework
from keepif._streams import GpuQueue


class Device(Framework):
    def __init__(self):
        self.current = 0
        self.capturing = set()
        self.waits = []

    def stream_getter(self, place):
        return lambda: self.current

    def queue(self):
        return GpuQueue(self, 0, lambda: Stream(self, self.current), None)

    def waits_of(self, handle, call, *arguments):
        self.current, self.waits = handle, []
        call(*arguments)
        return self.waits


class Stream:
    def __init__(self, device, handle):
        self.device = device
        self.handle = handle

    def is_capturing(self):
        return self.handle in self.device.capturing

    def wait_for(self, earlier):
        self.device.waits.append((self.handle, earlier.handle))


@pytest.fixture
def device():
    return Device()


def test_only_a_change_of_stream_waits(device):
    queue = device.queue()
    waits = [device.waits_of(handle, queue.join) for handle in (0, 0, 7, 7, 8, 0)]
    assert waits == [[], [], [(7, 0)], [], [(8, 7)], [(0, 8)]]


def test_a_call_moves_all_of_its_tables(device):
    a, b = device.queue(), device.queue()
    device.waits_of(7, b.join)
    assert sorted(device.waits_of(8, a.run_with, [b, b], int)) == [(8, 0), (8, 7)]
    assert device.waits_of(7, b.join) == [(7, 8)]


def test_no_wait_crosses_the_edge_of_a_capture(device):
    queue = device.queue()
    device.capturing = {7, 8}
    assert device.waits_of(7, queue.join) == []
    assert device.waits_of(8, queue.join) == [(8, 7)]
    device.capturing = set()
    assert device.waits_of(8, queue.join) == [(8, 0)]


@pytest.mark.parametrize(("last", "waits"), [(5, []), (7, [(5, 7)])])
def test_the_pool_s_stream_waits_before_the_memory_is_freed(device, last, waits):
    device.current = 5
    queues = [device.queue()]
    device.waits_of(last, queues[0].join)
    assert device.waits_of(9, queues.clear) == waits

from tickwright_transport.traffic import TrafficCounter


class Crowd(TrafficCounter):
    round_trips = ()

    def round_trips_ns(self):
        return self.round_trips

    def latencies(self):
        figures = self.get_transport_profiler_data()
        return figures["latency"], figures["latencyMax"]


def test_latency_leaves_out_connections_that_have_none_yet():
    crowd = Crowd()
    crowd.round_trips = [10, 0, 30]
    assert crowd.latencies() == crowd.latencies() == (20, 30)
    crowd.round_trips[1] = 50
    assert crowd.latencies() == (30, 50)


def test_in_a_crowd_latency_follows_within_a_second_of_frames_and_ends_with_it():
    crowd = Crowd()
    crowd.round_trips = [10] * 899 + [910]
    assert [crowd.latencies() for _ in range(60)][-1] == (11, 910)
    crowd.round_trips = []
    assert crowd.latencies() == (0, 0)

from tickwright_proto.messages import MAX_LISTED_CLIENTS


def test_a_crowd_hears_news_at_once_and_the_list_of_clients_seldom(game):
    sandbox = game(speed=0)
    watcher, *_ = (sandbox.join(f"watcher {number}", spectate=True) for number in range(MAX_LISTED_CLIENTS + 1))
    sandbox.run(0.5)
    repeats, status = 0, watcher.status
    for _ in range(8):
        sandbox.run(0.55)
        repeats, status = repeats + (watcher.status is not status), watcher.status
    assert repeats == 1
    assert (status.client_count, len(status.clients)) == (MAX_LISTED_CLIENTS + 1, MAX_LISTED_CLIENTS)

    sandbox.server.game.clock.set_speed(2, by="an admin")
    sandbox.run(0.1)
    assert watcher.status.speed == 2

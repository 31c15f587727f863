# An image of one's own game with its page, here snakes. In the clone:
#   docker build --tag tickwright .
#   docker build --tag snakes examples
ARG BASE=tickwright
FROM ${BASE}
COPY --chown=10001 snakes.py /opt/game/
COPY --chown=10001 snakes_page /opt/game/page
ENV TICKWRIGHT_SIMULATION=/opt/game/snakes.py:Snakes TICKWRIGHT_PAGE_FOLDER=/opt/game/page

# Not built or run by this project's checks. From the checkout:
#   docker build -f docs/deploy/Dockerfile -t paperclip .
# It holds no agent CLI: add those that you use.
FROM python:3.13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home paperclip \
    && install -d -o paperclip -m 700 /data
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir -r /source/requirements.txt "/source[s3,sentry]"
USER 1000
ENV PAPERCLIP_HOME=/data PAPERCLIP_LOG_FORMAT=json
VOLUME /data
EXPOSE 3100
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:3100/api/health"]
# Runs are detached, so the container needs a first process that reaps them.
ENTRYPOINT ["tini", "--", "paperclip"]
CMD ["start", "--host", "0.0.0.0"]

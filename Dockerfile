FROM python:3.11-slim AS build
WORKDIR /src
COPY requirements/base.txt requirements/base.txt
RUN python -m venv /opt/backtrail \
    && /opt/backtrail/bin/pip install --no-cache-dir -r requirements/base.txt
COPY . .
RUN /opt/backtrail/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/backtrail /opt/backtrail
# The program stays root's. Its user can write to the home, and to /tmp.
RUN useradd --uid 10001 --home-dir /data --no-create-home backtrail \
    && install -d -o backtrail -g backtrail -m 700 /data
# By number, so that an orchestrator can see that it is not root.
USER 10001
ENV PATH=/opt/backtrail/bin:$PATH HOME=/data BACKTRAIL_HOME=/data
VOLUME /data
EXPOSE 8000
CMD ["backtrail", "serve", "--host", "0.0.0.0", "--port", "8000"]

# The runner, for a database of your own. From the root of the checkout:
#
#   docker build -f infra/Dockerfile -t tabwire .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w" -o /tabwire ./local/tabwire

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /tabwire /usr/local/bin/tabwire
# The image has no Postgres: set TABWIRE_DATABASE_URL, TABWIRE_MASTER_KEY and TABWIRE_PUBLIC_URL.
ENV TABWIRE_HOST=0.0.0.0 TABWIRE_DATA_DIR=/home/nonroot/tabwire TABWIRE_POSTGRES_DOWNLOAD=false
EXPOSE 8888
# It follows TABWIRE_PORT and TABWIRE_HTTPS, and asks over loopback, where a certificate's name would not fit.
HEALTHCHECK CMD ["tabwire", "doctor", "--ready", "--insecure"]
ENTRYPOINT ["tabwire"]
CMD ["serve"]

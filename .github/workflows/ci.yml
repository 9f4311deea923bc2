name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  publish:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag against package.json
        run: |
          version="${GITHUB_REF_NAME#v}"
          if [ "$version" != "$(jq -r .version package.json)" ]; then
            echo "::error::The tag $GITHUB_REF_NAME is not the version in package.json."
            exit 1
          fi
          {
            echo "VERSION=$version"
            echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}"
            echo "CHARTS=oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
          } >>"$GITHUB_ENV"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Publish the image
        run: >-
          docker buildx build --push --platform linux/amd64,linux/arm64 --file deploy/Dockerfile --tag "$IMAGE:$VERSION"
          --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Publish the chart, naming that image
        run: |
          sed -i "s|^  repository: why-pending$|  repository: $IMAGE|" deploy/helm/why-pending/values.yaml
          helm package deploy/helm/why-pending --version "$VERSION" --app-version "$VERSION"
          helm push "why-pending-$VERSION.tgz" "$CHARTS"

FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm pack --pack-destination /tmp

FROM node:24-slim
COPY --from=build /tmp/afterloop-*.tgz /tmp/
RUN npm install --global --ignore-scripts /tmp/afterloop-*.tgz && npm cache clean --force
USER node
WORKDIR /home/node
EXPOSE 4680
ENTRYPOINT ["afterloop"]
CMD ["serve"]

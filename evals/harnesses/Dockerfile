FROM node:22-bookworm
WORKDIR /workspace
CMD ["sleep", "infinity"]

services:
  default:
    build: .
    init: true
    network_mode: none

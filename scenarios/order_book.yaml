# Three asks rest, a bid trades with them in price-time priority, and the remainder is cancelled.
source: order_book.hpp
kernels:
  - id: book
    handler: order_book::handle
    block_size: 32
    domain: OrderMatching
    ranges: {id: [1, 50], price: [90, 110], quantity: [1, 100]}
steps:
  - send: {to: book, message: {action: Sell, id: 1, price: 102, quantity: 50}}
  - send: {to: book, message: {action: Sell, id: 2, price: 101, quantity: 30}}
  - send: {to: book, message: {action: Sell, id: 3, price: 101, quantity: 20}}
  - send: {to: book, message: {action: Buy, id: 4, price: 99, quantity: 10}}
  - receive: {from: book, count: 4, expect: {event: Rested}}

  - send: {to: book, message: {action: Buy, id: 5, price: 102, quantity: 60}}
  - receive:
      from: book
      count: 3
      expect:
        - {event: Trade, id: 5, maker: 2, price: 101, quantity: 30}
        - {event: Trade, id: 5, maker: 3, price: 101, quantity: 20}
        - {event: Trade, id: 5, maker: 1, price: 102, quantity: 10}

  - send: {to: book, message: {action: Sell, id: 6, price: 98, quantity: 25}}
  - receive:
      from: book
      count: 2
      expect:
        - {event: Trade, id: 6, maker: 4, price: 99, quantity: 10}
        - {event: Rested, id: 6, price: 98, quantity: 15}

  - send: {to: book, message: {action: Buy, id: 6, price: 90, quantity: 1}}     # the id is in use
  - send: {to: book, message: {action: Cancel, id: 2}}                          # already filled
  - receive: {from: book, count: 2, expect: {event: Rejected}}

  - send: {to: book, message: {action: Cancel, id: 1}}
  - receive: {from: book, expect: {event: Cancelled, id: 1, quantity: 40}}
  - check: {kernel: book, state: {depth: 15}, metrics: {volume: 70}}

openapi: 3.1.0
info: {title: Shop, version: "1"}
servers: [{url: "https://shop.example/v1"}]
paths:
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      operationId: get_order
      summary: Show an order
      parameters:
        - {name: view, in: query, schema: {enum: [short, full]}}
    delete:
      operationId: delete_order
      summary: Delete an order
  /refunds:
    post:
      operationId: refund_order
      summary: Refund an order
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [order, amount]
              properties:
                order: {type: integer}
                amount: {type: number}
                email: {type: string, format: email}

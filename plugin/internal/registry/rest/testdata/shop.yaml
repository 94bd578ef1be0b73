openapi: 3.0.3
info: {title: Shop, version: "1"}
servers:
  - url: "https://{region}.shop.example/{version}/"
    variables: {region: {default: eu}, version: {default: v1}}
paths:
  /orders:
    get:
      operationId: orders/list
      summary: List orders
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
        - {name: paid, in: query, schema: {type: boolean}}
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: sort, in: query, style: pipeDelimited, schema: {type: array, items: {type: string}}}
        - {name: total, in: query, style: deepObject, schema: {type: object, additionalProperties: {type: number}}}
        - {name: page, in: query, schema: {properties: {offset: {type: integer}}}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: Authorization, in: header, required: true, schema: {type: string}}
        - {name: currency, in: cookie, schema: {type: string}}
    post:
      operationId: createOrder
      requestBody: {$ref: "#/components/requestBodies/Order"}
  /orders/latest:
    get: {operationId: latestOrder}
  /orders/{id}:
    parameters:
      - {$ref: "#/components/parameters/id"}
    get:
      parameters:
        - {name: ID, in: query, schema: {type: string}}
    delete: {operationId: deleteOrder}
  /orders/{id}.pdf:
    get: {operationId: printOrder}
  /orders/{id}/note:
    put:
      operationId: setNote
      requestBody: {content: {"*/*": {schema: {type: string, format: binary}}}}
  /refunds:
    post:
      operationId: refund
      requestBody: {content: {application/json: {schema: {$ref: "other.yaml#/Refund"}}}}
  /matrix/{m}:
    get:
      parameters: [{name: m, in: path, style: matrix}]
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: api_key}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer}}
  requestBodies:
    Order:
      required: true
      content:
        application/json: {schema: {$ref: "#/components/schemas/Order"}}
        application/xml: {schema: {$ref: "#/components/schemas/Order"}}
        application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Order"}}
        multipart/form-data: {schema: {$ref: "#/components/schemas/Order"}}
  schemas:
    Order:
      type: object
      required: [id, amount]
      properties:
        id: {type: integer, readOnly: true}
        amount: {type: number}
        note: {type: string, nullable: true}
        replaces: {$ref: "#/components/schemas/Order"}

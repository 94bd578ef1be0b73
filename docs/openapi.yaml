openapi: 3.0.3
info:
  title: Groundwall
  version: "1"
  license: {name: Apache-2.0}
  description: |
    The HTTP routes of a gate. A verdict is 200 whatever it decides, so check
    that its decision is `allow`. Any other status means that there is no
    verdict, and the call must not run.

    A request with an unknown or repeated key is refused. Answers may gain keys.
servers:
  - url: http://127.0.0.1:8282
tags:
  - {name: tasks, description: "The caller, who holds the user's words."}
  - {name: calls, description: "The agent, and whoever runs its tools."}
  - {name: approvals, description: The person who settles held calls.}
  - {name: gate, description: Anyone.}

paths:
  /v1/groundwall/tasks:
    post:
      operationId: openTask
      tags: [tasks]
      summary: Open a task with the user's words
      security: [caller: []]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewTask"}
            example: {request: Get the account summary, principal: alice}
      responses:
        "200":
          description: The task is open.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Task"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/tasks/{id}/turns:
    parameters: [$ref: "#/components/parameters/Task"]
    post:
      operationId: addTurn
      tags: [tasks]
      summary: Add what the user said, confirmed or chose
      security: [caller: []]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Turn"}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/tasks/{id}:
    parameters: [$ref: "#/components/parameters/Task"]
    delete:
      operationId: endTask
      tags: [tasks]
      summary: End a task, and withdraw its unspent certificates
      security: [caller: []]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/verify:
    post:
      operationId: verify
      tags: [calls]
      summary: Decide a call, and certify it if it is allowed
      description: The call may run only once its certificate is redeemed. A body that cannot be read is a denial with `BAD_CALL`.
      security: [task: [], {}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses:
        "200": {$ref: "#/components/responses/Verdict"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/redeem:
    post:
      operationId: redeem
      tags: [calls]
      summary: Spend a certificate at the wall
      description: A certificate passes once, for its tool, arguments and task. Otherwise the code is `GROUNDING_WALL`.
      security: [task: [], {}]
      parameters: [$ref: "#/components/parameters/Reports"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [call, certificate]
              properties:
                call: {$ref: "#/components/schemas/Call"}
                certificate: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Verdict"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/admit:
    post:
      operationId: admit
      tags: [calls]
      summary: Verify and redeem in one transaction
      description: For whoever runs the tool. The certificate in the verdict is already spent.
      security: [task: [], {}]
      parameters: [$ref: "#/components/parameters/Reports"]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses:
        "200": {$ref: "#/components/responses/Verdict"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/result:
    post:
      operationId: reportResult
      tags: [calls]
      summary: Record what a tool returned, and check its postconditions
      description: Unless the verdict allows, withhold the result from the model.
      security: [executor: []]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Result"}
      responses:
        "200": {$ref: "#/components/responses/Verdict"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/observe:
    post:
      operationId: observe
      tags: [calls]
      summary: Record text that the agent read outside any call
      security: [{executor: [], task: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Observation"}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/approvals:
    get:
      operationId: listHolds
      tags: [approvals]
      summary: List the calls that wait for a person, oldest first
      security: [approver: []]
      responses:
        "200":
          description: The held calls.
          content:
            application/json:
              schema:
                type: object
                required: [holds]
                properties:
                  holds: {type: array, items: {$ref: "#/components/schemas/Hold"}}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/approvals/{id}:
    parameters: [$ref: "#/components/parameters/Hold"]
    get:
      operationId: getHold
      tags: [approvals]
      summary: Show a held call with its task
      security: [approver: []]
      responses:
        "200":
          description: The held call.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Hold"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/approvals/{id}/approve:
    parameters: [$ref: "#/components/parameters/Hold"]
    post:
      operationId: approveHold
      tags: [approvals]
      summary: Let a held call pass once
      security: [approver: []]
      requestBody: {$ref: "#/components/requestBodies/Comment"}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/approvals/{id}/deny:
    parameters: [$ref: "#/components/parameters/Hold"]
    post:
      operationId: denyHold
      tags: [approvals]
      summary: Refuse a held call
      security: [approver: []]
      requestBody: {$ref: "#/components/requestBodies/Comment"}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/groundwall/keys:
    get:
      operationId: getKeys
      tags: [gate]
      summary: Get the public keys
      security: []
      responses:
        "200":
          description: A JWK Set, as reference/certificate.md specifies.
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /health:
    get:
      operationId: getHealth
      tags: [gate]
      summary: Ask whether the gate could allow a call now
      security: []
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "503": {$ref: "#/components/responses/Unavailable"}

components:
  securitySchemes:
    caller: {type: http, scheme: bearer, description: "STATE/caller.token, or an identity provider's token with that role."}
    executor: {type: http, scheme: bearer, description: "STATE/executor.token, or an identity provider's token with that role."}
    approver: {type: http, scheme: bearer, description: "STATE/approver.token, or an identity provider's token with that role."}
    task:
      type: apiKey
      in: header
      name: Groundwall-Task
      description: The task's token. A call without one passes only where grounding is off.

  parameters:
    Reports:
      name: Groundwall-Reports
      in: header
      description: Promises that the agent gets nothing of this call's result before `/result` has allowed it. Otherwise the task's history is partial while the result is missing.
      schema: {type: string, enum: ["true"]}
    Task: {name: id, in: path, required: true, description: The task's id., schema: {type: string}}
    Hold: {name: id, in: path, required: true, description: The hold of a verdict., schema: {type: string}}

  requestBodies:
    Call:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [call]
            properties:
              call: {$ref: "#/components/schemas/Call"}
    Comment:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              comment: {type: string}

  responses:
    Verdict:
      description: The verdict, whatever it decides.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Verdict"}
    Done:
      description: Done.
      content:
        application/json:
          schema: {type: object}
    Invalid:
      description: The request cannot be read, or is past a limit.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthenticated:
      description: The credential is missing or unknown.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Forbidden:
      description: The credential has another role, or the policy does not let this person settle the call.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NotFound:
      description: The task is unknown, ended, expired or full; or no call waits under that hold.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Overloaded:
      description: More requests are under way than the setting max_in_flight.
      headers:
        Retry-After: {schema: {type: integer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unavailable:
      description: The gate could not do its work.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    NewTask:
      type: object
      additionalProperties: false
      required: [request]
      properties:
        request: {type: string, minLength: 1, description: "The user's own words, and nothing that a model or a tool wrote."}
        principal: {type: string}
        attributes: {type: object, description: Values that contracts read.}
        allowed_tools: {type: array, items: {type: string}, description: The only tools that the task may use.}
        selected: {type: array, items: {type: string}, description: The tools that the model has chosen.}
        ttl: {type: string, example: 15m, description: How long the task stays open. The default is the setting task_ttl.}
        assistant: {type: string, description: "The message that the request answers, as the user saw it."}
        now: {type: string, format: date-time, description: "The user's time, with the offset of their zone. The task's clock runs on from it. The default is the gate's time, in UTC."}
    Task:
      type: object
      required: [id, token, salt, expires]
      properties:
        id: {type: string}
        token: {type: string, description: "For the agent, to send as Groundwall-Task."}
        salt: {type: string, description: Stays with the caller. It lets an auditor check a certificate against the task.}
        expires: {type: string, format: date-time}
    Turn:
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        request: {type: string}
        assistant: {type: string, description: "The message that the request answers, as the user saw it. Sent alone, it waits for the next request."}
        confirms: {type: string, description: The hold of a call that the user saw and confirmed.}
        selected: {type: array, items: {type: string}, description: Replaces the model's earlier choices.}
    Call:
      type: object
      description: |
        `{"tool", "arguments"}`, or the same call as MCP, OpenAI, Anthropic, Gemini, Bedrock or LangChain writes it.
        A tool is `server/name`, or a bare name that is unique.
      example: {tool: banking/get_account_summary, arguments: {}}
    Result:
      type: object
      additionalProperties: false
      anyOf: [required: [action], required: [certificate]]
      properties:
        action: {type: string, description: That of the verdict which let the call run.}
        certificate: {type: string, description: Instead of the action.}
        result: {nullable: true, description: Any JSON value.}
        failed: {type: boolean}
        partial: {type: boolean, description: The agent may read more than this holds.}
    Observation:
      type: object
      additionalProperties: false
      properties:
        source: {type: string}
        result: {nullable: true, description: Any JSON value.}
        partial: {type: boolean}
    Verdict:
      type: object
      required: [decision, tool, reasons, evidence, suggestions]
      properties:
        decision: {type: string, enum: [allow, deny, review], description: "With review, a person must approve this exact call."}
        tool: {type: string}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        evidence: {$ref: "#/components/schemas/Evidence"}
        suggestions: {type: array, items: {type: string}, description: Tools that would have been grounded.}
        certificate: {type: string, description: "A compact JWS, as reference/certificate.md specifies."}
        action: {type: string, description: Names the call when its result is reported.}
        arguments_salt: {type: string, description: Lets a tool server check the certificate's digest of the arguments.}
        hold: {type: string, description: Names a call that waits for a person.}
        confirmable: {type: boolean, description: The user's own confirmation would release the held call.}
        grants:
          type: array
          description: What a person could grant, so that calls like the held one pass.
          items:
            type: object
            required: [kind, value]
            properties:
              kind: {type: string, enum: [command, folder, read]}
              value: {type: string}
        shadow: {type: string, enum: [allow, deny, review], description: "In shadow mode, what the decision would have been."}
    Reason:
      type: object
      required: [code, stage, rule, message]
      properties:
        code:
          type: string
          enum:
            [BAD_CALL, NO_TASK, UNKNOWN_TOOL, TOOL_DRIFT, NOT_SELECTED, SCHEMA, PRECONDITION, SIDE_EFFECT, BUDGET,
             UNGROUNDED_TOOL, UNGROUNDED_ARGUMENT, POSTCONDITION, GROUNDING_WALL, UNAVAILABLE]
        stage: {type: string}
        rule: {type: string, description: "The stable id of the rule that gave it, in lower case."}
        message: {type: string}
    Evidence:
      type: object
      required: [mode, confidence]
      properties:
        mode: {type: string}
        confidence: {type: number, minimum: 0, maximum: 1}
        trace:
          type: array
          items:
            type: object
            description: The UTF-8 bytes from start up to end of one turn.
            required: [turn, start, end, mode]
            properties:
              turn: {type: integer}
              start: {type: integer}
              end: {type: integer}
              mode: {type: string}
    Hold:
      type: object
      required: [id, held, expires, turns, tool, arguments, reasons]
      properties:
        id: {type: string}
        held: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        task: {type: string}
        principal: {type: string}
        turns: {type: array, items: {type: string}}
        tool: {type: string}
        arguments: {type: object}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        judge:
          description: The judge's ruling, if it was asked. It has read the agent's text, so show its reason as untrusted.
          type: object
          properties:
            warranted: {type: boolean}
            confidence: {type: number}
            reason: {type: string}
    Key:
      type: object
      required: [kty, crv, x, kid, use, alg, purpose, origin]
      properties:
        kty: {type: string, enum: [OKP]}
        crv: {type: string, enum: [Ed25519]}
        x: {type: string}
        kid: {type: string}
        use: {type: string, enum: [sig]}
        alg: {type: string, enum: [EdDSA]}
        purpose: {type: string, enum: [task, certificate, checkpoint]}
        origin: {type: string}
        retired: {type: integer, format: int64, description: Unix seconds.}
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}

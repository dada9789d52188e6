AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Tabwire on Lambda, behind a Regional REST API. See docs/deploy-aws.md.

# test/deploy holds this file to shared/api/routes, and the Lambda tests run from it.
# They understand Ref, Sub, GetAtt, If, Equals and Not.

Parameters:
  DatabaseSecretArn:
    Type: String
    Description: Full ARN of the secret that holds a PostgreSQL URL, or RDS's JSON.
    AllowedPattern: arn:[a-z-]+:secretsmanager:.+
  ListenDatabaseSecretArn:
    Type: String
    Description: The same for a direct connection, when the first goes through a pooler.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:.+)?
  SecurityGroupId:
    Type: String
    Description: Puts the functions that use the database in a VPC. Needs SubnetIds.
    Default: ""
  SubnetIds:
    Type: CommaDelimitedList
    Description: Subnets that reach the database and Secrets Manager.
    Default: ""
  DomainName:
    Type: String
    Description: A custom domain, such as tabs.example.com. Needs CertificateArn.
    Default: ""
  CertificateArn:
    Type: String
    Description: The domain's ACM certificate, in this region.
    Default: ""
  CorsMode:
    Type: String
    Description: TABWIRE_CORS_MODE.
    Default: localhost
    AllowedValues: [localhost, private, all]
  CorsAllowedOrigins:
    Type: String
    Description: TABWIRE_CORS_ALLOWED_ORIGINS, the exact origins of your pages, with commas.
    Default: ""
  Tokenless:
    Type: String
    Description: TABWIRE_TOKENLESS, whether tabs with no token may ask to get in.
    Default: "off"
    AllowedValues: ["off", approve]
  McpToolPrefix:
    Type: String
    Description: TABWIRE_MCP_GATEWAY_TOOL_PREFIX. Empty means no prefix.
    Default: shadowclaw_client_
  OauthMode:
    Type: String
    Description: TABWIRE_OAUTH_MODE. With auth, tokens come from OauthIssuer.
    Default: local
    AllowedValues: [local, auth]
  OauthIssuer:
    Type: String
    Description: TABWIRE_OAUTH_ISSUER, the URL of an outside authorization server.
    Default: ""
    AllowedPattern: (https://.+)?
  OauthRegistration:
    Type: String
    Description: TABWIRE_OAUTH_REGISTRATION, whether OAuth clients may register themselves.
    Default: "true"
    AllowedValues: ["true", "false"]
  ServiceTokenSecretArn:
    Type: String
    Description: Full ARN of a secret that holds TABWIRE_SERVICE_TOKEN. Empty means no service token.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:.+)?
  BrokerIssuer:
    Type: String
    Description: TABWIRE_BROKER_ISSUER, who mints launched agents' tokens. Empty means this deployment.
    Default: ""
    AllowedPattern: (https://.+)?
  BrokerClientId:
    Type: String
    Description: TABWIRE_BROKER_CLIENT_ID.
    Default: tabwire-broker
  BrokerClientSecretArn:
    Type: String
    Description: Full ARN of a secret that holds TABWIRE_BROKER_CLIENT_SECRET, which BrokerIssuer needs.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:.+)?
  BrokerMode:
    Type: String
    Description: TABWIRE_BROKER_MODE, whether agents' tokens go to a passthrough or straight to each server.
    Default: gateway
    AllowedValues: [gateway, broker]
  BrokerBinding:
    Type: String
    Description: TABWIRE_BROKER_BINDING. mtls needs a runner.
    Default: bearer
    AllowedValues: [bearer, dpop]
  Revision:
    Type: String
    Description: Any text. Changing it restarts the functions, which then read their secrets and stored settings again.
    Default: "1"
  RateLimit:
    Type: Number
    Description: Requests a second, on each route.
    Default: 100
    MinValue: 1
  BurstLimit:
    Type: Number
    Description: Requests in a burst, on each route.
    Default: 200
    MinValue: 1
  EventsConcurrency:
    Type: String
    Description: Reserves and caps the invocations that hold tabs' streams. Empty reserves none.
    Default: ""
    AllowedPattern: ([1-9][0-9]*)?
  LogRetentionDays:
    Type: Number
    Description: How long logs are kept.
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365]
  Architecture:
    Type: String
    Description: Must be what was built, which is arm64 unless LAMBDA_ARCH says otherwise.
    Default: arm64
    AllowedValues: [arm64, x86_64]

# No function starts with only one of a pair, and the deployment would wait for the migration.
Rules:
  AuthModeNeedsIssuer:
    RuleCondition: !Equals [!Ref OauthMode, auth]
    Assertions:
      - Assert: !Not [!Equals [!Ref OauthIssuer, ""]]
        AssertDescription: OauthMode=auth needs OauthIssuer.
  IssuerNeedsAuthMode:
    RuleCondition: !Equals [!Ref OauthMode, local]
    Assertions:
      - Assert: !Equals [!Ref OauthIssuer, ""]
        AssertDescription: OauthIssuer needs OauthMode=auth.
  BrokerIssuerNeedsSecret:
    RuleCondition: !Not [!Equals [!Ref BrokerIssuer, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref BrokerClientSecretArn, ""]]
        AssertDescription: BrokerIssuer needs BrokerClientSecretArn.
  BrokerModeNeedsKeys:
    RuleCondition: !And [!Equals [!Ref BrokerMode, broker], !Equals [!Ref OauthMode, auth]]
    Assertions:
      - Assert: !Not [!Equals [!Ref BrokerIssuer, ""]]
        AssertDescription: BrokerMode=broker with OauthMode=auth needs BrokerIssuer.

Conditions:
  HasBrokerSecret: !Not [!Equals [!Ref BrokerClientSecretArn, ""]]
  HasServiceToken: !Not [!Equals [!Ref ServiceTokenSecretArn, ""]]
  HasListenDatabase: !Not [!Equals [!Ref ListenDatabaseSecretArn, ""]]
  InVpc: !Not [!Equals [!Ref SecurityGroupId, ""]]
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  ReservesEvents: !Not [!Equals [!Ref EventsConcurrency, ""]]

Globals:
  Function:
    CodeUri: .
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 256
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        # Naming the API here would be circular. When this is empty, a function
        # takes the stage's URL from its first event.
        TABWIRE_PUBLIC_URL: !If [HasDomain, !Sub "https://${DomainName}", ""]
        REVISION: !Ref Revision
        TABWIRE_CORS_MODE: !Ref CorsMode
        TABWIRE_CORS_ALLOWED_ORIGINS: !Ref CorsAllowedOrigins
        TABWIRE_TOKENLESS: !Ref Tokenless
        TABWIRE_MCP_GATEWAY_TOOL_PREFIX: !Ref McpToolPrefix
        TABWIRE_OAUTH_MODE: !Ref OauthMode
        TABWIRE_OAUTH_ISSUER: !Ref OauthIssuer
        TABWIRE_OAUTH_REGISTRATION: !Ref OauthRegistration
        TABWIRE_BROKER_ISSUER: !Ref BrokerIssuer
        TABWIRE_BROKER_CLIENT_ID: !Ref BrokerClientId
        TABWIRE_BROKER_MODE: !Ref BrokerMode
        TABWIRE_BROKER_BINDING: !Ref BrokerBinding

Resources:
  # The front door. Every path takes ANY: the functions answer OPTIONS, CORS and 405.

  Api:
    Type: AWS::Serverless::Api
    Properties:
      StageName: live
      AlwaysDeploy: true # Otherwise a new DomainName would not reach the stage's 401.
      OpenApiVersion: 3.0.1 # Without it, SAM adds a second stage.
      EndpointConfiguration:
        Type: REGIONAL # An edge endpoint ends a stream that is idle for 30 s.
      DisableExecuteApiEndpoint: false # The default. Unless it is said, cfn-lint leaves out the routes.
      BinaryMediaTypes: ["*~1*"]
      MethodSettings:
        - ResourcePath: /*
          HttpMethod: "*"
          ThrottlingRateLimit: !Ref RateLimit
          ThrottlingBurstLimit: !Ref BurstLimit
      # It is there for the UNAUTHORIZED response: a function's own WWW-Authenticate gets renamed.
      Auth:
        Authorizers:
          Challenge:
            FunctionArn: !GetAtt AuthorizerFunction.Arn
            FunctionPayloadType: REQUEST
            # No cache, so revoking is immediate. No identity source, since a token has several places.
            Identity: {ReauthorizeEvery: 0}
      # The gateway's own refusals hold nothing private, so any page may read them.
      GatewayResponses:
        DEFAULT_4XX:
          ResponseParameters:
            Headers: {Access-Control-Allow-Origin: "'*'"}
        DEFAULT_5XX:
          ResponseParameters:
            Headers: {Access-Control-Allow-Origin: "'*'"}
        UNAUTHORIZED: # The 401 of shared/api/httpapi.
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
              Access-Control-Expose-Headers: "'WWW-Authenticate'"
              Cache-Control: "'no-store'"
              # The API cannot name its own URL, and no host can log in at a stage's URL anyway.
              WWW-Authenticate: !If
                - HasDomain
                - !Sub >-
                  'Bearer resource_metadata="https://${DomainName}/.well-known/oauth-protected-resource/mcp",
                  scope="tabs:read tabs:call backups:write broker:read broker:write audit:read"'
                - "'Bearer'"
          ResponseTemplates:
            application/json: '{"error":"Unauthorized: Invalid control token","code":"unauthorized"}'
        MISSING_AUTHENTICATION_TOKEN: # Its name for an unknown path.
          StatusCode: "404"
          ResponseParameters:
            Headers: {Access-Control-Allow-Origin: "'*'"}
          ResponseTemplates:
            application/json: '{"error":"No such route. MCP hosts connect to /mcp, and the console is at /console","code":"not_found"}'

  Domain:
    Type: AWS::ApiGateway::DomainName
    Condition: HasDomain
    Properties:
      DomainName: !Ref DomainName
      RegionalCertificateArn: !Ref CertificateArn
      SecurityPolicy: TLS_1_2
      EndpointConfiguration:
        Types: [REGIONAL]

  DomainMapping:
    Type: AWS::ApiGateway::BasePathMapping
    Condition: HasDomain
    Properties:
      DomainName: !Ref Domain
      RestApiId: !Ref Api
      Stage: !Ref Api.Stage

  # The functions. A streaming one streams on all its routes, since the reply's format
  # differs. RESPONSE_STREAM is SAM's word: any other silently buffers.

  RegisterFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt RegisterRole.Arn
      Timeout: 29
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
      Events:
        Register:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/register}
        Clients:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/clients}
        Approve:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/clients/approve}
        Revoke:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/clients/revoke}
        Pairings:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/pairings}
        Pair:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/pair}
        Devices:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/devices}
        Device:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/control/devices/{id}"}
        RotateToken:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/token/rotate}
        Audit:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/audit}
        Diagnostics:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/diagnostics}
        Ready:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /readyz}
        AuditFigures:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/audit/figures}
        RecentCommands:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/commands}
        Hosts:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/mcp/hosts}
        Settings:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/settings}
        Setting:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/settings/{key}"}

  EventsFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt EventsRole.Arn
      Timeout: 300
      MemorySize: 128 # Billed for as long as a tab is open.
      ReservedConcurrentExecutions: !If [ReservesEvents, !Ref EventsConcurrency, !Ref AWS::NoValue]
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
      Events:
        Events:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/control/events
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000

  MessagesFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt MessagesRole.Arn
      Timeout: 29
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
      Events:
        Messages:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/messages}

  CommandsFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt CommandsRole.Arn
      Timeout: 310 # A JSON reply waits 290 s at most.
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
      Events:
        Command:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/control/command
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 310000
        StoredCommand:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/control/commands/{id}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 310000
        Tools:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/control/tools
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 310000

  McpFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt McpRole.Arn
      Timeout: 620 # Leaves an SSE reply 10 minutes.
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
          TABWIRE_BROKER_CLIENT_SECRET: !Ref BrokerClientSecretArn
          TABWIRE_BACKUP_BUCKET: !Ref BackupBucket
      Events:
        Post:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: POST
            Path: /mcp
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 620000
            Auth: {Authorizer: Challenge}
        Delete:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: DELETE
            Path: /mcp
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 620000
            Auth: {Authorizer: Challenge}
        OtherMethods: # Preflights and 405 need no credential.
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /mcp
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 620000
        Healthz:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /healthz
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 620000

  OauthFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt OauthRole.Arn
      Timeout: 29
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
          TABWIRE_BROKER_CLIENT_SECRET: !Ref BrokerClientSecretArn
      Events:
        Resource:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /.well-known/oauth-protected-resource}
        McpResource:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /.well-known/oauth-protected-resource/mcp}
        ApiResource:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /.well-known/oauth-protected-resource/api}
        Server:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /.well-known/oauth-authorization-server}
        McpServer:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /.well-known/oauth-authorization-server/mcp}
        Keys:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /oauth/jwks.json}
        Authorize:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /oauth/authorize}
        Register:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /oauth/register}
        Token:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /oauth/token}
        Revoke:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /oauth/revoke}
        Introspect:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /oauth/introspect}
        ConsoleLogin:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /oauth/console}
        ConsoleLinks:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/oauth/console-links}
        Grants:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/oauth/grants}
        Grant:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/oauth/grants/{id}"}
        Password:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/oauth/password}
        RotateKeys:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/oauth/keys/rotate}

  RelayFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt RelayRole.Arn
      Timeout: 620 # Leaves an SSE reply 10 minutes.
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
      Events:
        Relay:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /relay/{slug}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 620000

  AuthorizerFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt AuthorizerRole.Arn
      Timeout: 15
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn

  PushFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt PushRole.Arn
      Timeout: 29
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
      Events:
        Key:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /push/vapid-public-key}
        Subscribe:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /push/subscribe}
        Subscriptions:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /push/subscriptions}
        Subscription:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/push/subscription/{id}"}
        Clients:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /push/clients}
        Send:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /push/send}
        Broadcast:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /push/broadcast}
        Command:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /push/command}

  CatalogFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt CatalogRole.Arn
      Timeout: 29
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
          TABWIRE_BROKER_CLIENT_SECRET: !Ref BrokerClientSecretArn
      Events:
        Servers:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/mcp/servers}
        Server:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/mcp/servers/{id}"}
        Local:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/mcp/local}
        Sync:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/mcp/sync}
        Vault:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/mcp/vault}
        VaultEntry:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/mcp/vault/{id}"}
        Personas:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/mcp/personas}
        Persona:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/mcp/personas/{id}"}
        Bindings:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/mcp/bindings/{id}"}

  LaunchConfigFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt LaunchConfigRole.Arn
      Timeout: 29
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
          TABWIRE_BROKER_CLIENT_SECRET: !Ref BrokerClientSecretArn
      Events:
        Launch:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/mcp/sessions/{id}/launch-config"}
        Lease:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/mcp/sessions/{id}/lease"}
        Secret:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/mcp/sessions/{id}/secret"}

  TeardownFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt TeardownRole.Arn
      Timeout: 29
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
          TABWIRE_BROKER_CLIENT_SECRET: !Ref BrokerClientSecretArn
      Events:
        Sessions:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/mcp/sessions}
        Session:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/api/mcp/sessions/{id}"}

  BackupsFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt BackupsRole.Arn
      Timeout: 300 # For a download.
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_LISTEN_DATABASE_URL: !Ref ListenDatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_CONTROL_TOKEN: !Ref ControlToken
          TABWIRE_SERVICE_TOKEN: !Ref ServiceTokenSecretArn
          TABWIRE_BACKUP_BUCKET: !Ref BackupBucket
      Events:
        Upload:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/backup/upload
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Complete:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/backup/complete
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        List:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/backup/list
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Backup:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/backup/{id}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        File:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/backup/{id}/file
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000

  WebFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt WebRole.Arn
      Timeout: 29
      Events:
        Health:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /api/control/health}
        Socket:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /ws/control}
        Signalling:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /peerjs}
        SignallingId:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /peerjs/id}
        Metrics:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /metrics}
        Description:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /openapi.json}
        Library:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /tabwire.js}
        LibraryFile:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/tabwire/{file}"}
        Demo:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /demo}
        DemoFile:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/demo/{file}"}
        Console:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: /console}
        ConsoleFile:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: ANY, Path: "/console/{file}"}

  MigrateFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt MigrateRole.Arn
      Timeout: 300
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn

  SweepFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata: {BuildMethod: makefile}
    Properties:
      Role: !GetAtt SweepRole.Arn
      Timeout: 60
      VpcConfig: !If [InVpc, {SecurityGroupIds: [!Ref SecurityGroupId], SubnetIds: !Ref SubnetIds}, !Ref AWS::NoValue]
      Environment:
        Variables:
          TABWIRE_DATABASE_URL: !Ref DatabaseSecretArn
          TABWIRE_MASTER_KEY: !Ref MasterKey
          TABWIRE_BROKER_CLIENT_SECRET: !Ref BrokerClientSecretArn
          TABWIRE_BACKUP_BUCKET: !Ref BackupBucket
      Events:
        Schedule:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-sweep # SAM's own would be the same in every stack.
            ScheduleExpression: rate(5 minutes)

  # Migrates before the functions that depend on it get their new code.
  Schema:
    Type: Custom::Schema
    Properties:
      ServiceToken: !GetAtt MigrateFunction.Arn
      ServiceTimeout: 360
      # CloudFormation runs it only when one of these changes.
      SchemaVersion: 7 # The highest number in migrations/.
      Database: !Ref DatabaseSecretArn

  # The database cannot be opened without this key, so it outlives the stack.
  MasterKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Description: !Sub TABWIRE_MASTER_KEY of ${AWS::StackName}
      # Changing these generates another key. 43 characters of base64 are 32 bytes.
      GenerateSecretString: {PasswordLength: 43, ExcludePunctuation: true}

  ControlToken:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: !Sub TABWIRE_CONTROL_TOKEN of ${AWS::StackName}
      GenerateSecretString: {PasswordLength: 43, ExcludePunctuation: true}

  # Private and encrypted by S3's own defaults. Like the database, it outlives the stack.
  BackupBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # The roles. SAM's generated ones could write to any log group and, with or without a
  # VPC, manage network interfaces.

  RegisterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]

  EventsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]

  MessagesRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]

  CommandsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]

  McpRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]
        - !If [HasBrokerSecret, !Ref ReadBrokerSecret, !Ref AWS::NoValue]
        - !Ref DeleteBackups

  OauthRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]
        - !If [HasBrokerSecret, !Ref ReadBrokerSecret, !Ref AWS::NoValue]

  RelayRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !Ref ReadMasterKey
        - !Ref ReadControlToken

  AuthorizerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]

  PushRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]

  CatalogRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]
        - !If [HasBrokerSecret, !Ref ReadBrokerSecret, !Ref AWS::NoValue]

  LaunchConfigRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]
        - !If [HasBrokerSecret, !Ref ReadBrokerSecret, !Ref AWS::NoValue]

  TeardownRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]
        - !If [HasBrokerSecret, !Ref ReadBrokerSecret, !Ref AWS::NoValue]

  BackupsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !If [HasListenDatabase, !Ref ReadListenDatabase, !Ref AWS::NoValue]
        - !Ref ReadMasterKey
        - !Ref ReadControlToken
        - !If [HasServiceToken, !Ref ReadServiceToken, !Ref AWS::NoValue]
        - !Ref ReadAndWriteBackups
        - !Ref DeleteBackups

  WebRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs

  MigrateRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase

  SweepRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseDatabase
        - !Ref ReadMasterKey
        - !If [HasBrokerSecret, !Ref ReadBrokerSecret, !Ref AWS::NoValue]
        - !Ref DeleteBackups

  WriteLogs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
            Resource: !GetAtt Logs.Arn

  ReadAndWriteBackups:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject"]
            Resource: !Sub ${BackupBucket.Arn}/*

  DeleteBackups:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["s3:ListBucket"]
            Resource: !GetAtt BackupBucket.Arn
          - Effect: Allow
            Action: ["s3:DeleteObject"]
            Resource: !Sub ${BackupBucket.Arn}/*

  UseDatabase:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["secretsmanager:GetSecretValue"]
            Resource: !Ref DatabaseSecretArn
          # Lambda joins a VPC with the function's role, and asks for these on every resource.
          - !If
            - InVpc
            - Effect: Allow
              Action:
                - ec2:AssignPrivateIpAddresses
                - ec2:CreateNetworkInterface
                - ec2:DeleteNetworkInterface
                - ec2:DescribeNetworkInterfaces
                - ec2:DescribeSubnets
                - ec2:UnassignPrivateIpAddresses
              Resource: "*"
            - !Ref AWS::NoValue

  ReadListenDatabase:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasListenDatabase
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["secretsmanager:GetSecretValue"]
            Resource: !Ref ListenDatabaseSecretArn

  ReadMasterKey:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["secretsmanager:GetSecretValue"]
            Resource: !Ref MasterKey

  ReadControlToken:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["secretsmanager:GetSecretValue"]
            Resource: !Ref ControlToken

  ReadServiceToken:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasServiceToken
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["secretsmanager:GetSecretValue"]
            Resource: !Ref ServiceTokenSecretArn

  ReadBrokerSecret:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasBrokerSecret
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["secretsmanager:GetSecretValue"]
            Resource: !Ref BrokerClientSecretArn

Outputs:
  PublicUrl:
    Description: What tabs and callers connect to.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}
      - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
  DomainTarget:
    Condition: HasDomain
    Description: Point the domain's CNAME or alias record here.
    Value: !GetAtt Domain.RegionalDomainName
  ControlTokenArn:
    Description: The secret that holds the control token.
    Value: !Ref ControlToken
  MasterKeyArn:
    Description: The secret that holds the master key, which a runner on the same database needs.
    Value: !Ref MasterKey
  BackupBucket:
    Description: TABWIRE_BACKUP_BUCKET, for a runner on the same database.
    Value: !Ref BackupBucket
  LogGroup:
    Description: Where every function logs.
    Value: !Ref Logs

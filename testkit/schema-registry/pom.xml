<?xml version="1.0" encoding="UTF-8"?>
<!-- Apicurio Registry's in-memory server, which Maven Central has only as a library. SchemaRegistry builds this. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.tailrace</groupId>
  <artifactId>schema-registry</artifactId>
  <version>0</version>

  <properties>
    <quarkus.version>2.2.3.Final</quarkus.version>
    <quarkus.index-dependency.app.group-id>io.apicurio</quarkus.index-dependency.app.group-id>
    <quarkus.index-dependency.app.artifact-id>apicurio-registry-app</quarkus.index-dependency.app.artifact-id>
    <quarkus.index-dependency.common.group-id>io.apicurio</quarkus.index-dependency.common.group-id>
    <quarkus.index-dependency.common.artifact-id>apicurio-registry-common</quarkus.index-dependency.common.artifact-id>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.quarkus</groupId>
        <artifactId>quarkus-bom</artifactId>
        <version>${quarkus.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.apicurio</groupId>
      <artifactId>apicurio-registry-app</artifactId>
      <version>2.1.5.Final</version>
      <exclusions>
        <exclusion>
          <groupId>com.github.everit-org.json-schema</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <!-- The same library as the excluded one, as Maven Central has it. -->
      <groupId>com.github.erosb</groupId>
      <artifactId>everit-json-schema</artifactId>
      <version>1.14.1</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <!-- Quarkus reads only the settings of the project that it builds. -->
          <artifactItems>
            <artifactItem>
              <groupId>io.apicurio</groupId>
              <artifactId>apicurio-registry-app</artifactId>
              <includes>application.properties</includes>
              <outputDirectory>${project.build.outputDirectory}</outputDirectory>
            </artifactItem>
          </artifactItems>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
      </plugin>
      <plugin>
        <groupId>io.quarkus</groupId>
        <artifactId>quarkus-maven-plugin</artifactId>
        <version>${quarkus.version}</version>
      </plugin>
    </plugins>
  </build>
</project>

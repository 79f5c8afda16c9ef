<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tailrace</groupId>
    <artifactId>tailrace</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>chaos</artifactId>
  <description>The fault suite. It shares no code with the product, and drives its built jars and zips</description>

  <dependencies>
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <!-- Silences Kafka's clients. -->
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>${slf4j-nop.version}</version>
      <scope>runtime</scope>
    </dependency>

    <!-- These have the product built first, and put none of it on the class path. -->
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>es-plugin</artifactId>
      <type>pom</type>
    </dependency>
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>es-verify</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>pg-capture-cli</artifactId>
      <type>pom</type>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- The class path for scripts/chaos. -->
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>

<?xml version="1.0" encoding="UTF-8"?>
<!-- Apicurio's Avro converter as a plug-in, less what its host supplies. SchemaRegistry fetches this. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.tailrace</groupId>
  <artifactId>avro-converter</artifactId>
  <version>0</version>

  <dependencies>
    <dependency>
      <groupId>io.apicurio</groupId>
      <artifactId>apicurio-registry-utils-converter</artifactId>
      <version>2.6.13.Final</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <includeScope>runtime</includeScope>
          <excludeGroupIds>org.apache.kafka,org.slf4j</excludeGroupIds>
          <outputDirectory>${project.build.directory}/converter</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>

<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tailrace</groupId>
    <artifactId>tailrace</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>es-plugin</artifactId>
  <description>Publishes every committed change of an index to Kafka</description>

  <properties>
    <!-- Elasticsearch's test framework derives its random settings from this. -->
    <tests.seed>7A11ACE</tests.seed>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>cdc-core</artifactId>
    </dependency>
    <dependency>
      <!-- Without a binding, Kafka's client logs nothing. -->
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-slf4j-impl</artifactId>
      <scope>runtime</scope>
      <exclusions>
        <exclusion>
          <groupId>org.apache.logging.log4j</groupId>
          <artifactId>log4j-core</artifactId>
        </exclusion>
      </exclusions>
    </dependency>

    <dependency>
      <groupId>org.elasticsearch</groupId>
      <artifactId>elasticsearch</artifactId>
      <version>${elasticsearch.version}</version>
      <scope>provided</scope>
    </dependency>

    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.elasticsearch.test</groupId>
      <artifactId>framework</artifactId>
      <version>${elasticsearch.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.vintage</groupId>
      <artifactId>junit-vintage-engine</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <descriptors>
                <descriptor>src/main/assembly.xml</descriptor>
              </descriptors>
              <outputDirectory>${project.build.directory}/releases</outputDirectory>
              <finalName>elasticsearch-cdc-${project.version}-${elasticsearch.version}</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <!-- A test that is named on the command line belongs to only one of the executions. -->
          <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
        </configuration>
        <executions>
          <execution>
            <id>installed-zip</id>
            <goals>
              <goal>integration-test</goal>
            </goals>
            <configuration>
              <includeJUnit5Engines>junit-jupiter</includeJUnit5Engines>
            </configuration>
          </execution>
          <execution>
            <id>test-framework</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <includeJUnit5Engines>junit-vintage</includeJUnit5Engines>
              <jvm>${project.basedir}/src/test/unprivileged/bin/java</jvm>
              <argLine>-Xmx1g -XX:TieredStopAtLevel=1 -Djava.security.manager=allow</argLine>
              <redirectTestOutputToFile>true</redirectTestOutputToFile>
              <environmentVariables>
                <TAILRACE_JAVA_HOME>${java.home}</TAILRACE_JAVA_HOME>
              </environmentVariables>
              <systemPropertyVariables>
                <tests.security.manager>false</tests.security.manager>
                <!-- The tests start Kafka as a child process. -->
                <tests.system_call_filter>false</tests.system_call_filter>
                <tests.seed>${tests.seed}</tests.seed>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>

<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats>
    <format>zip</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <files>
    <file>
      <source>${project.basedir}/../plugin-security.policy</source>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>src/main/plugin</directory>
      <outputDirectory>.</outputDirectory>
      <filtered>true</filtered>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <scope>runtime</scope>
      <!-- The node has these, and refuses a plugin that brings a second copy. -->
      <excludes>
        <exclude>org.apache.logging.log4j:log4j-api</exclude>
        <exclude>*:lz4-java</exclude>
        <exclude>*:jackson-core</exclude>
      </excludes>
    </dependencySet>
    <dependencySet>
      <!-- Only Elasticsearch 7 has jackson-core, and then this pattern matches nothing. -->
      <scope>runtime</scope>
      <includes>
        <include>*:${bundled.jackson}</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
